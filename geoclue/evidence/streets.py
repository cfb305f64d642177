"""A small head, trained on street photos, that ships with an encoder.

It only moves belief about among the countries that it has seen. Every other country keeps exactly
its probability, so the parts of the world that its training data lacks lose nothing.
"""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from geoclue.arrays import Floats, Ints, softmax, totals
from geoclue.calibration.stored import setup_of
from geoclue.evidence.contract import Adjustment, Evidence, EvidenceContext, Shift, SoFar, Source
from geoclue.photos.photo import Photo

SHIPPED_FILE = "streets.npz"
_LEAST_STREET_SHARE = 0.02


@dataclass(frozen=True)
class StreetHead(Source):
    mean: Floats
    """Of the features that it reads: the embedding, and perhaps those appended to it."""
    factors: tuple[Floats, ...]
    """Their product maps features to cells."""
    cell_of_place: Ints
    """Cells are a few hundred kilometres wide. Unseen countries share one, after the last."""

    def read(self, photo: Photo) -> Adjustment:
        return Adjustment(partial(self._shift, photo))

    def _shift(self, photo: Photo, so_far: SoFar) -> Shift | None:
        if (share := so_far.views.scene.street_share) <= _LEAST_STREET_SHARE:
            return None
        centred = so_far.views.one_row(features_of(photo)[:, : len(self.mean)] - self.mean)
        scores = reduce(np.matmul, self.factors, share / so_far.calibration.temperature * centred)
        belief = softmax(so_far.background + so_far.picture)
        held = totals(self.cell_of_place, belief, len(scores) + 1)[:-1] + 1e-30
        level = scores - scores.max()
        level -= np.log(held @ np.exp(level) / held.sum())
        values = np.pad(level, (0, 1)).astype(np.float32)
        return Shift(Evidence(values, self.cell_of_place, "how the road or street looks"))


def features_of(photo: Photo) -> Floats:
    return np.hstack([photo.embeddings, photo.features[0][:, photo.embeddings.shape[1] :]])


def open_source(context: EvidenceContext) -> Source | None:
    encoder = context.resources.embedder.encoder
    if (file := encoder.bundle.arrays(SHIPPED_FILE, setup_of(encoder, context.atlas))) is None:
        return None
    factors = tuple(file[name].astype(np.float32) for name in ("weights", "shapes") if name in file)
    return StreetHead(file["mean"], factors, file["cells"].astype(np.intp))
