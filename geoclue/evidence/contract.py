"""What a source of evidence is given, and what it gives back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from geoclue.answers.answer import Writing
from geoclue.arrays import Floats, Ints
from geoclue.atlas.places import Atlas
from geoclue.calibration.stored import Calibration
from geoclue.clues.clue import Match
from geoclue.encoding.encoder import Encoder
from geoclue.errors import Failure
from geoclue.evidence.scenes import Blend
from geoclue.photos.photo import Photo


@dataclass(frozen=True, eq=False)
class Evidence:
    values: Floats
    """Log-weights: adding 1 makes a place e times as likely. One row, or a row for each view."""
    by: Ints | None = None
    """For each place, which value is its own, such as `atlas.country`. None for one a place."""
    note: str = ""
    """What was seen, in a few words for the user."""
    column: str = ""
    """For a source with several kinds of evidence, each of which gets a weight of its own."""
    weight: float = 1.0
    """What the values are multiplied by, until a calibration has fitted that."""
    writing: Sequence[Writing] = ()
    """The words that it rests on. The answer shows them if they point where it leans."""

    def at(self, places: Ints) -> Floats:
        return self.values.take(places if self.by is None else self.by.take(places))


@dataclass(frozen=True)
class SoFar:
    """The sums of log-weights that an adjustment starts from."""

    background: Floats
    """Where this kind of photo tends to be taken."""
    picture: Floats
    """What this photo shows."""
    views: Blend
    calibration: Calibration
    is_fitted: bool
    """Whether the calibration was fitted with this source."""


@dataclass(frozen=True)
class Shift:
    """What an adjustment adds to each of the two sums."""

    picture: Evidence
    background: Evidence | None = None
    warning: str | None = None
    clues: Callable[[str, str | None], Iterable[Match]] | None = None
    """Its own clues for one country against another, the best first."""


@dataclass(frozen=True)
class Adjustment:
    """Evidence that divides the belief so far, as a model does that knows only some countries."""

    shift: Callable[[SoFar], Shift | None]
    order: int = 0
    """They follow all plain evidence, the lowest first."""
    trusts_metadata: bool = False
    """For one that reads what the file says, which is easily forged. Verdicts leave it out."""


Found = Evidence | Adjustment | Iterable[Evidence | Adjustment] | None


class Source:
    """Subclass it and write `read`. It knows no prior, and may be called from several threads."""

    revision = ""
    """Changes whenever its evidence does, so that no calibration of another is used."""

    def read(self, photo: Photo) -> Found:
        """None if the photo tells it nothing."""
        return None

    def read_many(self, photos: Sequence[Photo]) -> Sequence[Found]:
        """For a source that is quicker on many photos at once."""
        return [self.read(photo) for photo in photos]

    def expects(self) -> Sequence[Evidence]:
        """What holds before any photo is seen. It is no evidence for a claim."""
        return ()


@dataclass(frozen=True)
class EvidenceContext:
    """What a source may draw on."""

    atlas: Atlas
    embed_texts: Callable[[Sequence[str]], Floats]
    """Unit vectors to compare with `Photo.embeddings`. Each text is embedded once, ever."""
    calibration: Calibration
    resources: Any
    """The locator's loaded parts. They may change in any release."""
    encoder: Encoder
    read_photos: Callable[[Sequence[str]], Iterator[Photo | Failure]]
    """Embeds files of your own, as the photo was: a result for each, in order."""
