"""A photo as every source of evidence gets it: read from its file once, and embedded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np
from PIL import Image

from geoclue.arrays import Floats, read_only, unit
from geoclue.errors import PluginError
from geoclue.photos.crops import Box
from geoclue.photos.metadata import Metadata
from geoclue.photos.views import WHOLE, Framing

MOST_TOGETHER = 100


@dataclass(frozen=True)
class File:
    name: str
    sha256: str = ""
    preview: bytes | None = field(default=None, repr=False)
    """A JPEG of what was judged, with no metadata, for a report."""


@dataclass(frozen=True)
class Line:
    """A line of writing that stands in the scene."""

    text: str
    """What could be read of it. A # stands for each digit, but for those of a dialling code."""
    script: str | None
    """As Unicode names its letters, in lower case; None if it cannot be told."""
    box: Box
    frame: int = 0
    """Counts a video's frames, and the files that are judged together."""
    guess: str = ""
    """With the doubtful words, too."""
    may_be_overlay: bool = False


@dataclass(frozen=True)
class Sighting:
    """A thing of the vocabulary that a detector sees."""

    thing: str
    chance: float
    box: Box | None = None
    """None if the detector cannot say where it is."""
    frame: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Photo:
    """One view, or several: a panorama's sides, a video's frames or files judged together."""

    files: tuple[File, ...]
    features: tuple[Floats, ...]
    """By each encoder, the locator's own first: a row for each view, as the encoder gave it."""
    width: int | None = None
    """How many of a row's first numbers are the embedding, if not all."""
    kind: str = "photo"
    left_out: tuple[str, ...] = ()
    """Of "borders", "overlay" and "game"."""
    overlays: tuple[tuple[Box, ...], ...] = ()
    """What was left out of each frame, other than plain borders."""
    writing: tuple[Line, ...] = ()
    """Empty unless a source registers with `reads_writing`, or a claim is to be tested."""
    unwritten: tuple[Floats, ...] | None = None
    """For testing a claim: `features` with that writing painted out, if there is any."""
    metadata: Metadata = field(default_factory=Metadata)
    framing: Framing = WHOLE
    pixels: Mapping[int, Sequence[Image.Image]] = field(default_factory=dict)
    joined: tuple[Photo, ...] = ()
    """The files that are judged together, each by itself."""
    things: tuple[Sighting, ...] = ()
    """What was seen in each view. Empty if the encoder ships no detectors."""

    @property
    def name(self) -> str:
        return self.files[0].name

    @property
    def is_together(self) -> bool:
        return bool(self.joined)

    @cached_property
    def embeddings(self) -> Floats:
        """A unit vector for each view."""
        return read_only(unit(self.features[0][:, : self.width]))

    @cached_property
    def vector(self) -> Floats:
        """One unit vector for all the views."""
        return read_only(unit(self.embeddings.sum(axis=0)))

    def parts(self) -> list[tuple[str, Photo]]:
        """Each file, and each frame of a video, by itself and with its name."""
        if self.joined:
            return [part for photo in self.joined for part in photo.parts()]
        name, count = Path(self.name).name, len(self.overlays)
        if self.kind != "video" or count < 2:
            return [(name, replace(self, unwritten=None))]
        frames = zip(*(np.array_split(rows, count) for rows in self.features), strict=True)
        return [
            (
                f"frame {number + 1} of the {count} taken from {name}",
                replace(
                    self,
                    features=own,
                    unwritten=None,
                    writing=tuple(line for line in self.writing if line.frame == number),
                ),
            )
            for number, own in enumerate(frames)
        ]

    def pictures(self, side: int) -> list[Image.Image]:
        """Each view upright in sRGB, within the user's crop, and without borders or overlays."""
        if side not in self.pixels:
            raise PluginError(f"to get pictures of that size, register with picture_side={side}")
        return [picture.copy() for picture in self.pixels[side]]


def together(photos: Sequence[Photo]) -> Photo:
    """Several files as the views of one."""
    first = photos[0]
    tagged = (photo.metadata for photo in photos if photo.metadata.lat is not None)
    starts = list(accumulate((len(photo.overlays) for photo in photos), initial=0))

    def joined(features: list[tuple[Floats, ...]]) -> tuple[Floats, ...]:
        return tuple(map(np.concatenate, zip(*features, strict=True)))

    return replace(
        first,
        files=tuple(file for photo in photos for file in photo.files),
        features=joined([photo.features for photo in photos]),
        kind=first.kind if len(photos) == 1 else "photos",
        left_out=tuple(sorted({what for photo in photos for what in photo.left_out})),
        overlays=tuple(boxes for photo in photos for boxes in photo.overlays),
        writing=tuple(
            replace(line, frame=start + line.frame)
            for photo, start in zip(photos, starts, strict=False)
            for line in photo.writing
        ),
        things=tuple(
            replace(one, frame=start + one.frame)
            for photo, start in zip(photos, starts, strict=False)
            for one in photo.things
        ),
        unwritten=joined([p.unwritten or p.features for p in photos])
        if any(photo.unwritten for photo in photos)
        else None,
        metadata=next(tagged, first.metadata),
        joined=tuple(replace(photo, pixels={}) for photo in photos),
        pixels={side: [view for p in photos for view in p.pixels[side]] for side in first.pixels},
    )
