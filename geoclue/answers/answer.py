"""What geoclue says of a photo. The field names are those of the JSON output."""

from dataclasses import dataclass, field
from typing import Any, Literal

from geoclue.clues.clue import ShownClue
from geoclue.clues.facts import LookFor
from geoclue.photos.crops import Box
from geoclue.photos.metadata import Metadata

Verdict = Literal["supported", "unlikely", "undecided"]
PinLevel = Literal["sight", "town", "region", "country"]
_SCALARS = {str, float, int, bool, type(None)}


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
    """No finer than the radius allows, and empty if the photo has little to go on."""
    lat: float
    lon: float
    radius_km: int
    """Holds the true spot 8 times in 10, when the answer is calibrated."""
    level: PinLevel | None = None
    """What the name is of."""

    @property
    def coordinates(self) -> str:
        """For a reader: no finer than the radius justifies."""
        digits = 2 if self.radius_km < 50 else 1 if self.radius_km < 500 else 0
        sides = (self.lat, "NS"), (self.lon, "EW")
        return ", ".join(f"{abs(value):.{digits}f}°{side[value < 0]}" for value, side in sides)


@dataclass(frozen=True)
class UnderstoodPrior:
    given: str
    understood: str


@dataclass(frozen=True)
class Ground:
    """One thing that an answer rests on: a source of evidence, or a prior."""

    source: str
    favours: str
    against: str
    shift: float
    """What it adds to the log-odds of the leading country against the runner-up."""
    note: str


@dataclass(frozen=True)
class Writing:
    """Words in the scene that counted."""

    text: str
    """Only the telling part of a line. Empty if no more than its script is known."""
    box: Box
    script: str
    understood: str
    frame: int = 0
    """Which of a video's frames, or of the files judged together, it stands in."""


@dataclass(frozen=True)
class Stray:
    """A file, or a frame of a video, that may be from another place than the rest."""

    part: str
    suggests: str
    """The place that it points to alone."""


@dataclass(frozen=True)
class MadeWith:
    geoclue: str
    encoder: str
    revision: str
    model: str | None = None
    calibration: str | None = None
    """Either "built-in" or the name of the user's own; None if nothing was fitted."""
    places: str | None = None
    """The name of the user's own list."""


@dataclass(frozen=True)
class Looked:
    """What was judged."""

    kind: str
    """A photo, a wide photo, a panorama, a video, or several photos."""
    views: int
    left_out: list[str]
    """Of "borders", "overlay" and "game"."""
    crop: str | None = None
    thorough: bool = False
    overlays: list[Box] = field(default_factory=list)
    """What was left out of the first frame or file."""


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
    evidence: list[Ground]
    clues: list[ShownClue]
    priors: list[UnderstoodPrior]
    metadata: Metadata
    made_with: MadeWith
    looked_at: Looked
    files: list[str] | None
    """Set when several files were judged together."""
    text: list[Writing]
    strays: list[Stray]
    look_for: list[LookFor]
    why_not: CountryGuess | None
    """The country that the user asked to compare the answer with."""

    def to_record(self) -> dict[str, Any]:
        record: dict[str, Any] = {"file": self.file, "error": None} | _plain(self)
        if self.files is None:
            del record["files"]
        return record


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
    """Its strongest rival: the likeliest other place at this level, if the priors leave any."""
    needs_writing: bool
    """Whether only writing that may name the place supports it. The numbers are then without it."""
    probability: float
    rival_probability: float | None
    rival_ratio: float | None
    """How many times better the picture fits the claim than its rival."""
    rival_km: int | None
    """To the rival's likeliest place."""


@dataclass(frozen=True)
class ClaimedSpot:
    """Where a claimed place is. For a country or another area, its likeliest place."""

    lat: float
    lon: float
    km_from_pin: int
    holds_pin: bool


@dataclass(frozen=True)
class ClaimResult:
    claim: UnderstoodPrior
    verdict: Verdict
    """That of the level that was claimed."""
    reason: str
    """The verdict as one sentence."""
    levels: dict[str, Finding]
    spot: ClaimedSpot


@dataclass(frozen=True)
class Verification(Answer):
    """An answer with claims tested, which have no effect on the answer itself."""

    claim: UnderstoodPrior
    verdict: Verdict
    reason: str
    levels: dict[str, Finding]
    spot: ClaimedSpot
    claims: list[ClaimResult]
    """Every claim. The fields above repeat the first."""


def _plain(value: Any) -> Any:
    """What `dataclasses.asdict` gives, in a fifth of its time."""
    if isinstance(value, list | tuple):
        return [item if type(item) in _SCALARS else _plain(item) for item in value]
    fields = (value if isinstance(value, dict) else vars(value)).items()
    return {name: item if type(item) in _SCALARS else _plain(item) for name, item in fields}
