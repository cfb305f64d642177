"""Finds captions and watermarks, which an encoder reads as if they were part of the scene."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PIL import Image

from geoclue.arrays import Floats, unit
from geoclue.encoding.encoder import Encoder
from geoclue.photos.crops import Box, part

SHIPPED_FILE = "overlays.npz"
# What is kept, from the least loss to the greatest.
_CUTS: tuple[Box, ...] = ((0, 0, 1, 0.8), (0, 0.2, 1, 1), (0, 0.2, 1, 0.68))
_LEAST_DROP = 1.5  # In log-odds.


@dataclass(frozen=True)
class OverlayDetector:
    """A linear probe: an overlay can steer an answer only if it shows in the embedding."""

    weights: Floats
    bar: float

    @classmethod
    def of(cls, encoder: Encoder) -> "OverlayDetector | None":
        file = encoder.bundle.arrays(SHIPPED_FILE, encoder.key)
        return cls(file["weights"], float(file["bar"])) if file else None

    def sees(self, vector: Floats) -> bool:
        return self._score(vector) > self.bar

    def clear(
        self,
        picture: Image.Image,
        vector: Floats,
        embed: Callable[[Sequence[Image.Image]], Floats],
    ) -> tuple[Box, Floats] | None:
        """The part without the overlaid edge, and its vector; None if no cut helps."""
        # A cut that only nudges a doubtful picture under the bar has removed nothing.
        enough = min(self.bar, self._score(vector) - _LEAST_DROP)
        for box in _CUTS:
            [found] = embed([part(picture, box)])
            if self._score(found) < enough:
                return box, found
        return None

    def _score(self, vector: Floats) -> float:
        return float(unit(vector[: len(self.weights)]) @ self.weights)
