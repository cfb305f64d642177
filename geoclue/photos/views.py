"""From an opened file to the pictures that are judged, and the squares that an encoder sees."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from geoclue.arrays import Pixels
from geoclue.photos import panoramas
from geoclue.photos.crops import Box, Crop, part, without_borders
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
    def read(cls, crop: str | None, thorough: bool) -> "Framing":
        return cls(None if crop is None else Crop.read(crop), thorough)


WHOLE = Framing()


@dataclass(frozen=True)
class Views:
    """The distinct pictures in a file."""

    kind: PhotoKind
    pictures: list[Image.Image]
    had_borders: bool


def read_frames(opened: Opened, least_side: int, crop: Crop | None = None) -> list[Image.Image]:
    """What a viewer shows, within the user's crop."""
    if crop is None:
        return opened.frames(least_side)
    frames = opened.frames(round(least_side / min(crop.least_share(opened.size), 1)))
    return [crop.cut(frame, opened.reduction) for frame in frames]


def read_views(opened: Opened, least_side: int, crop: Crop | None = None) -> Views:
    may_go_round = max(opened.size) >= panoramas.LEAST_ASPECT * min(opened.size)
    frames = read_frames(opened, least_side * (2 if may_go_round else 1), crop)
    is_video = isinstance(opened, Video)
    if may_go_round and panoramas.is_all_round(frames[0]):
        chosen = frames[:: -(-len(frames) * 4 // MOST_FRAMES)]
        pictures = [view for frame in chosen for view in panoramas.cut(frame, least_side)]
        return Views("video" if is_video else "panorama", pictures, False)
    pictures = [without_borders(frame) for frame in frames]
    had_borders = any(p.size != f.size for p, f in zip(pictures, frames, strict=True))
    aspect = pictures[0].width / pictures[0].height
    if is_video or aspect <= _WIDEST:
        return Views("video" if is_video else "photo", pictures, had_borders)
    count = min(round(aspect / 1.33), 6)
    parts = [part(pictures[0], (n / count, 0, (n + 1) / count, 1)) for n in range(count)]
    return Views("wide photo", parts, had_borders)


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
