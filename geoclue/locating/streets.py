"""A small head, trained on street photos, that ships with an encoder.

It only moves belief about among the countries that it has seen. Every other country keeps exactly
its probability, so the parts of the world that its training data lacks lose nothing.
"""

from dataclasses import dataclass

import numpy as np

from geoclue.arrays import Floats, Ints, softmax, totals
from geoclue.atlas.places import Atlas
from geoclue.encoding.encoder import Encoder
from geoclue.encoding.photos import EmbeddedPhoto
from geoclue.locating.calibration import setup_of

SHIPPED_FILE = "streets.npz"


@dataclass(frozen=True)
class StreetHead:
    mean: Floats
    weights: Floats  # (width of an embedding, cells)
    cell_of_place: Ints
    """Cells are a few hundred kilometres wide. Unseen countries share one, after the last."""

    @classmethod
    def of(cls, encoder: Encoder, atlas: Atlas) -> "StreetHead | None":
        if (file := encoder.bundle.arrays(SHIPPED_FILE, setup_of(encoder, atlas))) is None:
            return None
        return cls(file["mean"], file["weights"].astype(np.float32), file["cells"].astype(np.intp))

    def scores(self, photo: EmbeddedPhoto) -> Floats:
        """For each view and cell."""
        return (photo.views - self.mean) @ self.weights

    def shift(self, scores: Floats, log_weights: Floats) -> Floats:
        """What to add to `log_weights`, given one score for each cell."""
        held = totals(self.cell_of_place, softmax(log_weights), len(scores) + 1)[:-1] + 1e-30
        level = scores - scores.max()
        level -= np.log(held @ np.exp(level) / held.sum())
        return np.append(level, 0).astype(np.float32).take(self.cell_of_place)
