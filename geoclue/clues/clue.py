"""One sentence that says what can be seen where."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from geoclue.arrays import Floats
from geoclue.atlas.places import load_atlas
from geoclue.storage import fingerprint

# In log-odds between two countries. Less than this, and clues did not move the answer.
LEAST_PUSH = 0.1
_SAME_THING = 0.92  # Two clues this alike describe one thing, and only the better is shown.


@dataclass(frozen=True)
class Clue:
    text: str
    countries: list[str]
    """What it is about."""
    contrasts: list[str]
    """What it sets those apart from, as in "unlike Norway"."""
    cue: str
    description: str
    """What photos are matched with: the text without its places. Empty if nothing is left."""
    origin: str


@dataclass(frozen=True)
class ClueSet:
    name: str
    clues: list[Clue]
    model_written: bool = False

    @classmethod
    def from_record(cls, record: Any) -> ClueSet:
        """Raises `ValueError`, `TypeError` or `KeyError` for a damaged one."""
        clues = [Clue(**clue) for clue in record["clues"]]
        texts = [
            record["name"],
            *(t for c in clues for t in (c.text, c.cue, c.description, c.origin)),
        ]
        codes = {code for clue in clues for code in clue.countries}
        if {type(text) for text in texts} != {str} or codes - set(load_atlas().country_number):
            raise ValueError("a clue's text or countries make no sense")
        return cls(record["name"], clues, record["model_written"])

    @property
    def label(self) -> str:
        return f"{self.name} (model-written)" if self.model_written else self.name

    @property
    def revision(self) -> str:
        """Changes with anything that changes the set's evidence."""
        return fingerprint([(clue.description, clue.countries) for clue in self.clues])


@dataclass(frozen=True)
class ShownClue:
    text: str
    countries: list[str]
    favours: str
    source: str
    score: float
    """From 0 to 1: how well the clue's description matches this photo."""
    cue: str
    origin: str
    moved_answer: bool
    """False when the clue only illustrates an answer that was reached without it."""


@dataclass(frozen=True)
class Match:
    """A clue that fits a photo well enough to be shown, by its likeness or a model's attention."""

    clue: Clue
    source: str
    score: float
    moved: bool
    is_clear: bool = True
    """If not, it may only be the leading country's first."""
    vector: Floats | None = None


def choose(
    matches: Iterable[Match], country: str, other: str | None, leads: bool
) -> list[ShownClue]:
    """From the best down: up to three for the country that `leads`, and two for another."""
    taken: list[Match] = []
    # What both countries share does not speak for the one against the other.
    for match in (one for one in matches if leads or other not in one.clue.countries):
        if len(taken) == 2 + leads or not (match.is_clear or (leads and not taken)):
            break
        if match.vector is None or all(match.vector @ m.vector < _SAME_THING for m in taken):  # type: ignore[operator]
            taken.append(match)
    return [
        ShownClue(
            c.text,
            list(c.countries),
            country,
            m.source,
            round(m.score, 2),
            c.cue,
            c.origin,
            m.moved,
        )
        for m, c in ((match, match.clue) for match in taken)
    ]
