"""Which clues are shown beside an answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from geoclue.arrays import Floats, largest
from geoclue.clues.books import ClueBook
from geoclue.clues.clue import LEAST_PUSH, Match, ShownClue, choose
from geoclue.inference.combining import Judgement, Tally

_LEAST_RIVAL = 0.02
# How much of its likeness to the typical photo is taken off a clue that matches everything.
_TYPICAL_SHARE = 0.3
# In cosines: about this much more doubles or trebles the odds that the thing is really there.
_STEP = 0.025
_CONSIDERED = 8  # Of each book, for the two or three that are shown.


@dataclass(frozen=True)
class Explainer:
    books: Sequence[ClueBook] | None
    """None leaves it to the sources that bring clues of their own, as a trained model does."""
    counted: Mapping[str, ClueBook]
    """Those that are evidence, by their column."""
    typical_photo: Floats | None
    bar: float | None

    def for_answer(self, judged: Judgement) -> list[ShownClue]:
        leader, *others = judged.belief.countries(2)
        rival = others[0].code if others else None
        shown = self._clues(judged.tally, leader.code, rival, leads=True)
        if rival and others[0].probability >= _LEAST_RIVAL:
            shown += self._clues(judged.tally, rival, leader.code, leads=False)
        return shown

    def for_claim(self, judged: Judgement, claimed: str | None) -> list[ShownClue]:
        """Only those that moved the belief between the claimed country and its best alternative."""
        rival = next((c.code for c in judged.belief.countries(2) if c.code != claimed), None)
        if claimed is None or rival is None:
            return []
        pairs = (claimed, rival), (rival, claimed)
        return [
            c for pair in pairs for c in self._clues(judged.tally, *pair, False, must_move=True)
        ]

    def likeness(self, tally: Tally, country: str) -> Iterator[tuple[float, ClueBook, int, Floats]]:
        """The score, book, row and vector of the country's clues that fit the photo best."""
        for book in self.books or ():
            if found := book.about(country):
                rows, vectors = found
                scores = likeness = (vectors @ tally.views.embeddings.T).max(axis=1)
                if self.typical_photo is not None:
                    scores = likeness - _TYPICAL_SHARE * (vectors @ self.typical_photo)
                # Better than "a close-up" does: a plate of food gets no bollards.
                fitting = np.flatnonzero(likeness > tally.views.scene.likeness_to_close_up)
                for n in fitting[largest(scores[fitting], _CONSIDERED)]:
                    yield float(scores[n]), book, int(rows[n]), vectors[n]

    def _clues(
        self, tally: Tally, country: str, other: str | None, leads: bool, must_move: bool = False
    ) -> list[ShownClue]:
        if tally.views.scene.is_blank:
            return []
        matches = (
            match for match in self._matches(tally, country, other) if match.moved or not must_move
        )
        return choose(matches, country, other, leads)

    def _matches(self, tally: Tally, country: str, other: str | None) -> Iterator[Match]:
        own = [shift.clues for shift in tally.shifts.values() if shift.clues]
        if self.books is None:
            yield from (match for clues in own for match in clues(country, other))
        # With no fitted bar, a clue must beat every general description of a scene: few do.
        bar = tally.views.scene.likeness_to_scene if self.bar is None else self.bar
        moved = [] if own or other is None else self._moved(tally, country, other)
        for score, book, row, vector in sorted(self.likeness(tally, country), key=lambda m: -m[0]):
            if (steps := (score - bar) / _STEP) >= 0:
                clues, chance = book.clue_set, float(1 / (1 + np.exp(0.7 - steps)))
                yield Match(
                    clues.clues[row], clues.label, chance, book in moved, steps >= 1, vector
                )

    def _moved(self, tally: Tally, country: str, other: str) -> list[ClueBook]:
        """The books whose evidence raised `country` against `other`."""
        one, two = tally.atlas.country_number[country], tally.atlas.country_number[other]
        return [
            self.counted[item.column]
            for item in tally.evidence.get("clues", ())
            if item.weight * (item.values[one] - item.values[two]) >= LEAST_PUSH
        ]
