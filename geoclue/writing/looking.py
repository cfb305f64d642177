"""One open file: its frames, what is left out of them, and what their signs say."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TypedDict

import numpy as np
from PIL import Image

from geoclue import storage
from geoclue.arrays import Floats
from geoclue.photos import views
from geoclue.photos.crops import WHOLE_BOX, Box, corners_of, part, within, written_borders
from geoclue.photos.erasing import erased
from geoclue.photos.opening import Opened
from geoclue.photos.photo import Line
from geoclue.photos.views import Frames, Framing
from geoclue.writing import overlays, signs
from geoclue.writing.overlays import Survey


class Outline(TypedDict):
    """All that a later run needs to know of a file's overlays, so that it decodes nothing."""

    kind: str
    left_out: list[str]
    overlays: list[list[Box]]
    covered: str
    """Names what is painted out, in the keys of embeddings. Empty if nothing is."""
    views: list[tuple[int, Box | None]]
    """Each one's frame, and where it lies in that, unless it is a side of a panorama."""


class Look:
    """Each step is done when it is first needed, once for each size."""

    def __init__(self, opened: Opened, framing: Framing) -> None:
        self._opened, self._framing = opened, framing
        self._frames: dict[int, Frames] = {}
        self._surveys: dict[int, list[Survey]] = {}
        self._is_reduced: dict[int, bool] = {}

    def frames(self, side: int) -> Frames:
        if side not in self._frames:
            self._frames[side] = views.read_frames(self._opened, side, self._framing.crop)
            self._is_reduced[side] = self._opened.reduction > 1
        return self._frames[side]

    def views(self, side: int, hidden: Sequence[Line] = ()) -> list[Image.Image]:
        """Cleared of overlays, and of these lines."""
        frames, pictures = self.frames(side), []
        for frame, survey in enumerate(self._surveyed(side)):
            whole = frames.whole[frame]
            if own := [_around(line.box, whole) for line in hidden if line.frame == frame]:
                whole = erased(whole, own)
            pictures.append(survey.cleared(part(whole, frames.boxes[frame])))
        return frames.views(pictures)

    def outline(self, side: int) -> Outline:
        frames, surveys = self.frames(side), self._surveyed(side)
        boxes = [
            [
                _rounded(one)
                for one in written_borders(whole, box) + [within(box, b) for b in survey.boxes]
            ]
            for whole, box, survey in zip(frames.whole, frames.boxes, surveys, strict=True)
        ]
        found = {
            "borders": any(box != WHOLE_BOX for box in frames.boxes),
            "overlay": any(boxes),
            "game": any(survey.is_game for survey in surveys),
        }
        return Outline(
            kind=frames.kind,
            left_out=[what for what, is_there in found.items() if is_there],
            overlays=boxes,
            covered=_name([survey.covered for survey in surveys]),
            views=[
                (frame, None if frames.goes_round else within(within(box, survey.kept), own))
                for frame, (box, survey) in enumerate(zip(frames.boxes, surveys, strict=True))
                for own in frames.slices
            ],
        )

    def writing(self, side: int) -> list[Line]:
        frames = self.frames(side)

        @cache
        def larger() -> Sequence[Image.Image]:
            if not self._is_reduced[side]:
                return frames.pictures
            found = views.shown(self._opened, signs.LARGE_SIDE, self._framing.crop)
            # At another size, other frames of a video may count as repeats.
            return (
                list(map(part, found, frames.boxes, strict=True))
                if len(found) == len(frames.boxes)
                else frames.pictures
            )

        lines = signs.read(self._surveyed(side), frames.pictures, larger, self._framing.thorough)
        return _placed(lines, frames)

    def missed_writing(self, side: int) -> list[Line]:
        frames = self.frames(side)
        return _placed(list(signs.missed(self._surveyed(side))), frames)

    def _surveyed(self, side: int) -> list[Survey]:
        if side not in self._surveys:
            frames = self.frames(side)
            self._surveys[side] = [
                overlays.survey(one, frames.views_each) for one in frames.pictures
            ]
        return self._surveys[side]


def _placed(lines: Sequence[Line], frames: Frames) -> list[Line]:
    return [replace(one, box=_rounded(within(frames.boxes[one.frame], one.box))) for one in lines]


def _around(box: Box, picture: Image.Image) -> Floats:
    """The detector often misses a first or last letter."""
    left, top, right, bottom = box
    thickness = min((right - left) * picture.width, (bottom - top) * picture.height)
    x, y = 0.5 * thickness / picture.width, 0.1 * thickness / picture.height
    return corners_of((left - x, top - y, right + x, bottom + y))


def _rounded(box: Box) -> Box:
    left, top, right, bottom = (round(float(edge), 3) for edge in box)
    return left, top, right, bottom


def _name(shapes: list[list[Floats]]) -> str:
    listed = [np.round(own, 3).tolist() for own in shapes]
    return storage.fingerprint(overlays.VERSION, listed) if any(listed) else ""
