"""Chooses the clues to show beside an answer."""

from collections.abc import Collection, Sequence

import numpy as np

from geoclue.arrays import Floats, unit
from geoclue.clues.books import ClueBook
from geoclue.locating.answer import ShownClue

# In cosines. A clue is shown if it describes the photo about as well as the best of the general
# scene descriptions does, so a plate of food gets no bollards however few clues there are.
_SLACK = 0.0
_SCORE_STEP = 0.015
# How much of a clue's likeness to scenes in general is taken off: such a clue matches everything.
_GENERALITY = 0.1
_SAME_THING = 0.9  # Two clues this alike describe one thing, and only the better is shown.


def best_clues(
    books: Sequence[ClueBook],
    photo: Floats,
    scenes: Floats,
    country: str,
    count: int,
    moved: Collection[ClueBook] = (),
) -> list[ShownClue]:
    """Up to `count` clues for `country`. `moved` are the books whose evidence spoke for it."""
    bar = (scenes @ photo).max() - _SLACK
    any_scene = unit(scenes.mean(axis=0))
    candidates = []
    for book in books:
        if found := book.about(country):
            rows, vectors = found
            margins = vectors @ photo - _GENERALITY * (vectors @ any_scene - 0.7) - bar
            candidates += [
                (margins[n], book, rows[n], vectors[n]) for n in np.flatnonzero(margins > 0)
            ]
    shown: list[ShownClue] = []
    taken: list[Floats] = []
    for margin, book, row, vector in sorted(candidates, key=lambda candidate: -candidate[0]):
        clue = book.clue_set.clues[row]
        if any(vector @ other > _SAME_THING for other in taken):
            continue
        taken.append(vector)
        shown.append(
            ShownClue(
                text=clue.text,
                countries=list(clue.countries),
                favours=country,
                source=book.clue_set.label,
                score=round(float(1 / (1 + np.exp(-margin / _SCORE_STEP))), 2),
                cue=clue.cue,
                origin=clue.origin,
                moved_answer=book in moved,
            )
        )
        if len(shown) == count:
            break
    return shown
