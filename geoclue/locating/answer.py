"""What geoclue says of a photo. The field names are those of the JSON output."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from geoclue.photos.metadata import Metadata

Verdict = Literal["supported", "unlikely", "undecided"]


@dataclass(frozen=True)
class CountryGuess:
    code: str
    name: str
    probability: float


@dataclass(frozen=True)
class RegionGuess:
    name: str
    country: str
    probability: float


@dataclass(frozen=True)
class PlaceGuess:
    name: str
    country: str
    lat: float
    lon: float
    probability: float


@dataclass(frozen=True)
class Pin:
    name: str
    lat: float
    lon: float
    radius_km: int
    """Holds the true spot 8 times in 10, when the answer is calibrated."""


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
class UnderstoodPrior:
    given: str
    understood: str


@dataclass(frozen=True)
class MadeWith:
    geoclue: str
    encoder: str
    revision: str
    model: str | None = None


@dataclass(frozen=True)
class Answer:
    file: str
    calibrated: bool
    informative: bool
    """False when the photo has little or nothing to go on."""
    warnings: list[str]
    countries: list[CountryGuess]
    regions: list[RegionGuess]
    places: list[PlaceGuess]
    pin: Pin
    clues: list[ShownClue]
    priors: list[UnderstoodPrior]
    metadata: Metadata
    made_with: MadeWith

    def to_record(self) -> dict[str, Any]:
        return {"file": self.file, "error": None} | asdict(self)


@dataclass(frozen=True)
class Finding:
    """How a claim fares at one level."""

    name: str
    verdict: Verdict
    ratio: float
    """How many times better the picture fits the claim than everywhere else."""
    nearby_ratio: float
    """The same against the neighbouring countries, or the rest of a region's or town's country."""
    alternative: str | None
    """The likeliest other place at this level; None if the priors leave no other."""


@dataclass(frozen=True)
class Verification(Answer):
    """An answer with a claim tested. The claim has no effect on the answer itself."""

    claim: UnderstoodPrior
    verdict: Verdict
    """That of the level that was claimed."""
    levels: dict[str, Finding]


@dataclass(frozen=True)
class Failure:
    """A file in a batch that could not be read."""

    file: str
    error: str

    def to_record(self) -> dict[str, Any]:
        return asdict(self)
