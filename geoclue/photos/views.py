"""From an opened file to the pictures that are judged, and the squares that an encoder sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from PIL import Image

from geoclue.arrays import Pixels
from geoclue.photos import panoramas
from geoclue.photos.crops import WHOLE_BOX, Box, Crop, inside_borders, part
from geoclue.photos.opening import Opened
from geoclue.photos.preprocessing import Preprocessing
from geoclue.photos.videos import MOST_FRAMES, Video

# Part of every cache key: raise it when the same file would give other pixels.
VERSION = 3
_FILTERS = {"bilinear": Image.Resampling.BILINEAR, "bicubic": Image.Resampling.BICUBIC}
_WIDEST = 2.4  # A picture that is wider than the cinema's is judged in parts.
_THOROUGH: tuple[Box, ...] = ((0, 0, 0.7, 1), (0.3, 0, 1, 1), (0.12, 0.12, 0.88, 0.88))

PhotoKind = Literal["photo", "wide photo", "panorama", "video"]


@dataclass(frozen=True)
class Framing:
    """What the user asks to be looked at."""

    crop: Crop | None = None
    thorough: bool = False

    @classmethod
    def read(cls, crop: str | None, thorough: bool) -> Framing:
        return cls(None if crop is None else Crop.read(crop), thorough)


WHOLE = Framing()


@dataclass(frozen=True)
class Frames:
    """The distinct pictures in a file, and how they are divided into views."""

    whole: list[Image.Image]
    boxes: list[Box]
    """The part of each that is no plain border."""
    kind: PhotoKind
    goes_round: bool
    views_each: int
    least_side: int

    @cached_property
    def pictures(self) -> list[Image.Image]:
        return list(map(part, self.whole, self.boxes, strict=True))

    @property
    def slices(self) -> list[Box]:
        count = self.views_each
        return [(n / count, 0, (n + 1) / count, 1) for n in range(count)]

    def views(self, pictures: Sequence[Image.Image] = ()) -> list[Image.Image]:
        """Of its own pictures, or of what is left of them."""
        pictures, count = pictures or self.pictures, self.views_each
        if self.goes_round:
            return [view for one in pictures for view in panoramas.cut(one, self.least_side)]
        if count == 1:
            return list(pictures)
        return [part(pictures[0], box) for box in self.slices]


def shown(opened: Opened, least_side: int, crop: Crop | None = None) -> list[Image.Image]:
    """What a viewer shows, within the user's crop."""
    if crop is None:
        return opened.frames(least_side)
    frames = opened.frames(round(least_side / min(crop.least_share(opened.size), 1)))
    return [crop.cut(frame, opened.reduction) for frame in frames]


def read_frames(opened: Opened, least_side: int, crop: Crop | None = None) -> Frames:
    may_go_round = max(opened.size) >= panoramas.LEAST_ASPECT * min(opened.size)
    whole = shown(opened, least_side * (2 if may_go_round else 1), crop)
    is_video = isinstance(opened, Video)
    if may_go_round and panoramas.is_all_round(whole[0]):
        chosen = whole[:: -(-len(whole) * 4 // MOST_FRAMES)]
        kind: PhotoKind = "video" if is_video else "panorama"
        return Frames(chosen, [WHOLE_BOX] * len(chosen), kind, True, 4, least_side)
    boxes = [inside_borders(frame) for frame in whole]
    (left, top, right, bottom), (width, height) = boxes[0], whole[0].size
    aspect = (right - left) * width / ((bottom - top) * height)
    if is_video or aspect <= _WIDEST:
        return Frames(whole, boxes, "video" if is_video else "photo", False, 1, least_side)
    return Frames(whole, boxes, "wide photo", False, min(round(aspect / 1.33), 6), least_side)


def closer_looks(picture: Image.Image) -> list[Image.Image]:
    """The crops whose embeddings a thorough run averages with that of the whole."""
    return [part(picture, box) for box in _THOROUGH]


def to_square(image: Image.Image, preprocessing: Preprocessing) -> Pixels:
    """Bytes of shape (size, size, 3)."""
    size, short_side = preprocessing.size, preprocessing.short_side
    resample = _FILTERS[preprocessing.resample]
    if short_side is None:
        return np.asarray(image.resize((size, size), resample))
    width, height = (side * short_side // min(image.size) for side in image.size)
    left, top = (width - size) // 2, (height - size) // 2
    across, down = image.width / width, image.height / height
    box = (left * across, top * down, (left + size) * across, (top + size) * down)
    box = (*box[:2], min(box[2], image.width), min(box[3], image.height))
    return np.asarray(image.resize((size, size), resample, box))
