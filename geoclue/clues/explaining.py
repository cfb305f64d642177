"""Chooses the clues to show beside an answer."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geoclue.arrays import Floats, largest
from geoclue.clues.books import ClueBook
from geoclue.clues.clue import ShownClue

# How much of its likeness to the typical photo is taken off a clue that matches everything.
_TYPICAL_SHARE = 0.3
# In cosines: about this much more doubles or trebles the odds that the thing is really there.
# Every clue but the leading country's first must clear the bar by that much.
_STEP = 0.025
_CONSIDERED = 8  # Of each book, for the two or three that are shown.
_SAME_THING = 0.92  # Two clues this alike describe one thing, and only the better is shown.


@dataclass(frozen=True)
class Match:
    score: float
    book: ClueBook
    row: int
    vector: Floats


@dataclass(frozen=True)
class Matcher:
    """Compares one photo with clues."""

    views: Floats
    typical_photo: Floats | None
    """The mean embedding of many photos; None if that has not been fitted."""
    floor: float
    """A clue must fit better than this, which is how well "a close-up" or "a blank" does. So a
    plate of food gets no bollards, however few clues there are."""

    def matches(self, books: Sequence[ClueBook], country: str) -> list[Match]:
        """The best first."""
        return sorted(self._matches(books, country), key=lambda match: -match.score)

    def _matches(self, books: Sequence[ClueBook], country: str) -> Iterator[Match]:
        for book in books:
            if found := book.about(country):
                rows, vectors = found
                scores = likeness = (vectors @ self.views.T).max(axis=1)
                if self.typical_photo is not None:
                    scores = likeness - _TYPICAL_SHARE * (vectors @ self.typical_photo)
                fitting = np.flatnonzero(likeness > self.floor)
                for n in fitting[largest(scores[fitting], _CONSIDERED)]:
                    yield Match(float(scores[n]), book, int(rows[n]), vectors[n])


def choose(
    matches: Sequence[Match], bar: float, country: str, moved: Collection[ClueBook], leads: bool
) -> list[ShownClue]:
    """Up to three for the country that `leads`, and two for another.

    `moved` are the books whose evidence spoke for the country.
    """
    taken: list[Match] = []
    for match in matches:
        if match.score < bar + (0 if leads and not taken else _STEP) or len(taken) == 2 + leads:
            break
        if all(match.vector @ other.vector < _SAME_THING for other in taken):
            taken.append(match)
    return [_shown(match, bar, country, match.book in moved) for match in taken]


def _shown(match: Match, bar: float, country: str, moved: bool) -> ShownClue:
    clues = match.book.clue_set
    score = 1 / (1 + np.exp(0.7 - (match.score - bar) / _STEP))
    return clues.clues[match.row].shown(country, clues.label, float(score), moved)
