"""One sentence that says what can be seen where."""

from dataclasses import dataclass
from typing import Any

from geoclue.atlas.places import load_atlas
from geoclue.storage import fingerprint

# In log-odds between two countries. Less than this, and clues did not move the answer.
LEAST_PUSH = 0.1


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

    def shown(self, favours: str, source: str, score: float, moved: bool) -> "ShownClue":
        countries, score = list(self.countries), round(score, 2)
        return ShownClue(self.text, countries, favours, source, score, self.cue, self.origin, moved)


@dataclass(frozen=True)
class ClueSet:
    name: str
    clues: list[Clue]
    model_written: bool = False

    @classmethod
    def from_record(cls, record: Any) -> "ClueSet":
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
