"""Where a photo can have been taken, given the album photos that were taken just before or after.

No public photos have times, positions and owners, so these numbers are judged and not fitted.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoclue import Atlas, Floats, Metadata
from geoclue_album.index import camera_of, clock_of
from geoclue_album.likeness import nearness

_MOST_HOURS, _MOST_ANCHORS = 48, 4
# That both photos are of one person's day. In a newsroom, another camera is often somewhere else.
_SAME_CAMERA, _UNKNOWN_CAMERA, _OTHER_CAMERA = 0.99, 0.95, 0.1
_LEAST_KM, _KM_AN_HOUR = 4, np.array([3, 100, 850], np.float32)  # About town, by road, by air.


@dataclass(frozen=True)
class Anchor:
    number: int
    hours: float
    """How much earlier it was taken."""
    trust: float

    @property
    def gap(self) -> str:
        seconds = abs(self.hours) * 3600
        size, unit = next(
            (s, u)
            for s, u in ((3600, "hour"), (60, "minute"), (1, "second"))
            if seconds >= 2 * s or s == 1
        )
        count = round(seconds / size)
        return f"{count} {unit}{'s' * (count != 1)} {'earlier' if self.hours >= 0 else 'later'}"


def anchors(metadata: Metadata, rows: NDArray[Any], is_other: NDArray[np.bool_]) -> list[Anchor]:
    """The nearest in time, of the same camera if there are any, with those about as near."""
    (clock, offset), camera = clock_of(metadata), camera_of(metadata)
    if math.isnan(clock):
        return []
    # Without both offsets, the two clocks are taken to show the same zone.
    hours = (clock - rows["clock"] - np.nan_to_num(offset - rows["offset"])) / 3600
    near = np.flatnonzero((np.abs(hours) <= _MOST_HOURS) & is_other)
    if not len(near):
        return []
    cameras = rows["camera"][near]
    trust = np.where(cameras == camera, _SAME_CAMERA, _OTHER_CAMERA)
    trust[(cameras == 0) | (camera == 0)] = _UNKNOWN_CAMERA
    found = [
        Anchor(int(n), float(hours[n]), float(own)) for n, own in zip(near, trust, strict=True)
    ]
    found.sort(key=lambda one: (one.trust == _OTHER_CAMERA, abs(one.hours)))
    first = found[0]
    return [
        one
        for one in found[:_MOST_ANCHORS]
        if abs(one.hours) <= 3 * abs(first.hours) + 0.1
        and one.trust >= min(first.trust, _UNKNOWN_CAMERA)
    ]


def log_weights(
    found: list[Anchor], rows: NDArray[Any], expected: Floats, belief: Floats, atlas: Atlas
) -> Floats:
    """`expected` is where such photos tend to be taken. The picture can still overrule them."""
    total = np.zeros(len(atlas))
    for one in found:
        hours, row = abs(one.hours), rows[one.number]
        near = nearness(atlas, row["lat"], row["lon"], _LEAST_KM + _KM_AN_HOUR * hours)
        by_road, by_air = 0.35 * hours / (hours + 3), 0.15 * hours / (hours + 12)
        chances = near @ expected
        if one.trust == _OTHER_CAMERA:  # A coincidence must not turn a faint likeness into proof.
            chances = np.maximum(chances, near @ belief)
        ways = np.array([1 - by_road - by_air, by_road, by_air]) / (chances + 1e-30)
        total += 1 - one.trust + one.trust * (ways @ near)
    weights: Floats = np.log(total / len(found))
    return weights
