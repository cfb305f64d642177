"""Where people take photos: the evidence that is the same for every photo."""

import numpy as np

from geoclue.arrays import totals
from geoclue.atlas.places import Atlas, Kind
from geoclue.atlas.terrain import TERRAINS
from geoclue.evidence.contract import Evidence, EvidenceContext, Source

_NOTE = "where people take such photos"


class Popularity(Source):
    def __init__(self, atlas: Atlas) -> None:
        photos = totals(atlas.country, atlas.photos, len(atlas.countries))
        places = np.bincount(atlas.country, minlength=len(atlas.countries))
        columns = {
            "photos": np.log(atlas.photos + 0.1),
            "photos nearby": np.log1p(atlas.photos_nearby),
            "country's photos": np.log(photos + 5)[atlas.country],
            "country's places": np.log1p(places)[atlas.country],
            "population": np.log1p(atlas.population / 5000),
            "land area": np.log1p(atlas.area_km2 / 200),
            "fame": atlas.fame,
            "sight": atlas.kind == Kind.SIGHT,
            "rural": atlas.kind == Kind.RURAL,
            "latitude": np.abs(atlas.lat) / 45,
            **{name: TERRAINS[name](atlas) for name in ("mountains", "highland", "coast")},
        }
        self._evidence = [
            Evidence(values.astype(np.float32), None, _NOTE, name, float(name == "photos"))
            for name, values in columns.items()
        ]

    def expects(self) -> list[Evidence]:
        return self._evidence


def open_source(context: EvidenceContext) -> Source:
    return Popularity(context.atlas)
