"""How much a picture is like the names of places, regions, countries and climates."""

from collections.abc import Sequence

import numpy as np

from geoclue.arrays import Floats, Ints
from geoclue.atlas.places import Atlas
from geoclue.encoding import prompts
from geoclue.evidence.contract import Evidence, EvidenceContext, Source
from geoclue.evidence.name_vectors import NameVectors
from geoclue.photos.photo import Photo

_NOTE = "the picture's likeness to the names of places"


class Names(Source):
    def __init__(self, atlas: Atlas, vectors: NameVectors, typical_photo: Floats | None) -> None:
        self._atlas, self._vectors = atlas, vectors
        self.revision = "shipped" * vectors.ships
        # Until they are fitted, the model's own logit scale is shared between two of the columns.
        scale = vectors.logit_scale
        self._weights = {"place name": 0.6 * scale, "country name": 0.4 * scale}
        self._climate = np.zeros(len(atlas), np.intp)
        for number, start in sorted(enumerate(prompts.CLIMATES), key=lambda pair: len(pair[1])):
            self._climate[np.strings.startswith(atlas.climate, start.encode())] = number
        # Some names resemble every photo, and should earn nothing by that.
        self._typical = typical_photo if vectors.covers_atlas else None
        self._to_any = None if self._typical is None else vectors.to_places(self._typical[None])[1]

    def read_many(self, photos: Sequence[Photo]) -> list[list[Evidence]]:
        atlas, names = self._atlas, self._vectors
        views = np.concatenate([photo.embeddings for photo in photos])
        regions, places, by = names.to_places(views)
        columns: dict[str, tuple[Floats, Ints | None]] = {"place name": (places, by)}
        if self._to_any is not None:
            columns["likeness to any photo"] = np.broadcast_to(self._to_any, places.shape), by
        if names.has_surroundings and self._typical is not None:
            # Beside these, the coarser names add nothing.
            columns["surroundings"] = names.to_surroundings(views - self._typical), None
        else:
            columns |= {
                "region name": (regions, atlas.region),
                "country name": (views @ names.general["countries"].T, atlas.country),
                "climate": (views @ names.general["climates"].T, self._climate),
            }
            if (countryside := names.to_countryside(views)) is not None:
                columns["countryside"] = countryside, atlas.region
        ends = np.cumsum([len(photo.embeddings) for photo in photos]).tolist()
        return [
            [
                Evidence(rows[start:end], by, _NOTE, name, self._weights.get(name, 0.0))
                for name, (rows, by) in columns.items()
            ]
            for start, end in zip([0, *ends], ends, strict=False)
        ]


def open_source(context: EvidenceContext) -> Source | None:
    vectors = context.resources.name_vectors
    return Names(context.atlas, vectors, context.calibration.typical) if vectors else None
