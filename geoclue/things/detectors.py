"""Sees the things of the vocabulary in a view's embedding and in those of its regions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from geoclue import storage
from geoclue.arrays import Floats, Mask, unit
from geoclue.encoding.bundle import Bundle
from geoclue.encoding.encoder import Encoder, Regions
from geoclue.photos.crops import Box, within
from geoclue.photos.photo import Sighting

SHIPPED_FILE = "things.npz"
# A region beside the best one joins its box if its score, above the usual, is this share as high.
_NEARLY_AS_GOOD = 0.8
_NUMBERS = 5  # For each thing in a view: its log-odds and its box.


@dataclass(frozen=True)
class Detectors:
    """A thing's log-odds add up its bias and its scores for the view and for the best region."""

    regions: Regions | None
    names: list[str] = field(default_factory=list)
    whole: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    part: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    bias: Floats = field(default_factory=lambda: np.zeros(0))
    bars: Floats = field(default_factory=lambda: np.zeros(0))
    """The log-odds from which each thing counts as seen."""
    has_box: Mask = field(default_factory=lambda: np.zeros(0, bool))
    revision: str = ""

    @classmethod
    def of(cls, encoder: Encoder) -> Detectors:
        """With no things, for an encoder that ships none."""
        return _shipped(encoder.bundle, encoder.key, encoder.regions)

    def applied(self, outputs: Floats) -> Floats:
        """The image tower's rows, with what was found in the regions in place of these."""
        if self.regions is None:
            return outputs
        boxes, width = np.array(self.regions.boxes, np.float32), self.regions.width
        features, parts = np.split(outputs, [-len(boxes) * width], axis=1)
        if not self.names:
            return features
        scores = unit(parts.reshape(len(outputs), -1, width)) @ self.part.T  # view, region, thing
        odds = unit(features[:, :width]) @ self.whole.T + scores.max(axis=1) + self.bias
        found = np.concatenate([odds[..., None], _boxes(scores.transpose(0, 2, 1), boxes)], axis=2)
        return np.hstack([features, found.reshape(len(outputs), -1)], dtype=np.float32)

    def features(self, rows: Floats) -> Floats:
        return rows[:, : rows.shape[1] - _NUMBERS * len(self.names)]

    def sightings(
        self, rows: Floats, views: Sequence[tuple[int, Box | None]]
    ) -> tuple[Sighting, ...]:
        """`views` gives each row's frame, and where it lies in that."""
        found = rows[:, self.features(rows).shape[1] :].reshape(len(rows), -1, _NUMBERS)
        seen = []
        for row, thing in np.argwhere(found[..., 0] >= self.bars).tolist():
            (odds, left, top, right, bottom), (frame, view) = found[row, thing].tolist(), views[row]
            box = None
            if view and self.has_box[thing]:
                left, top, right, bottom = (
                    round(e, 3) for e in within(view, (left, top, right, bottom))
                )
                box = left, top, right, bottom
            seen.append(Sighting(self.names[thing], float(1 / (1 + np.exp(-odds))), box, frame))
        return tuple(seen)


def _boxes(scores: Floats, boxes: Floats) -> Floats:
    """Around the best region, with those that overlap it and are nearly as good."""
    best = boxes[scores.argmax(axis=-1)][..., None, :]
    lead = scores - np.median(scores, axis=-1, keepdims=True)
    joins = (lead >= _NEARLY_AS_GOOD * lead.max(axis=-1, keepdims=True))[..., None]
    joins &= (np.abs(boxes - best) < boxes[0, 2] - 1e-3).all(axis=-1, keepdims=True)
    chosen = np.where(joins, boxes, best)
    return np.concatenate([chosen[..., :2].min(axis=-2), chosen[..., 2:].max(axis=-2)], axis=-1)


@cache
def _shipped(bundle: Bundle, key: str, regions: Regions | None) -> Detectors:
    path, file = bundle.path(SHIPPED_FILE), bundle.arrays(SHIPPED_FILE, key)
    if not (regions and path and file):
        return Detectors(regions)
    whole, part = file["codes"] * file["steps"]
    own = file["names"].tolist(), whole, part, file["bias"], file["bars"], file["has_box"]
    return Detectors(regions, *own, revision=storage.digest_of(path))
