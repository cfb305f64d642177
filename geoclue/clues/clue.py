"""One sentence that says what can be seen where."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from geoclue.arrays import Floats
from geoclue.atlas.places import load_atlas
from geoclue.photos.crops import Box
from geoclue.photos.photo import Sighting
from geoclue.storage import fingerprint
from geoclue.things.vocabulary import vocabulary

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
    """From 0 to 1: the chance that its thing is there, or how well its words match this photo."""
    cue: str
    origin: str
    moved_answer: bool
    """False when the clue only illustrates an answer that was reached without it."""
    seen: str | None = None
    """The thing that a detector saw. None for a sentence that is only like the photo."""
    against: str | None = None
    """The other country, if that thing is far less frequent there."""
    box: Box | None = None
    frame: int = 0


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
    seen: Sighting | None = None
    separates: bool = False


def choose(
    matches: Iterable[Match], country: str, other: str | None, leads: bool
) -> list[ShownClue]:
    """From the best down: up to three for the country that `leads`, and two for another."""
    taken: list[Match] = []
    # What both countries share does not speak for the one against the other.
    for match in (one for one in matches if leads or other not in one.clue.countries):
        if len(taken) == 2 + leads:
            break
        is_wanted = match.is_clear or (leads and not taken)
        if is_wanted and not any(_repeats(match, earlier) for earlier in taken):
            taken.append(match)
    return [_shown(match, country, other) for match in taken]


def _repeats(one: Match, other: Match) -> bool:
    if one.seen and other.seen:
        return vocabulary()[one.seen.thing].family == vocabulary()[other.seen.thing].family
    if one.vector is None or other.vector is None:
        return False
    return bool(one.vector @ other.vector >= _SAME_THING)


def _shown(match: Match, country: str, other: str | None) -> ShownClue:
    clue, seen = match.clue, match.seen
    return ShownClue(
        text=clue.text,
        countries=list(clue.countries),
        favours=country,
        source=match.source,
        score=round(match.score, 2),
        cue=clue.cue,
        origin=clue.origin,
        moved_answer=match.moved,
        seen=seen.thing if seen else None,
        against=other if match.separates else None,
        box=seen.box if seen else None,
        frame=seen.frame if seen else 0,
    )
