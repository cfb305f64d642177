"""Where people take photos: the evidence that is the same for every photo."""

from typing import Any

import numpy as np

from geoclue.arrays import totals
from geoclue.atlas.places import Atlas, Kind
from geoclue.atlas.terrain import TERRAINS
from geoclue.evidence.contract import Evidence, EvidenceContext, Source

_NOTE = "where people take such photos"


class Popularity(Source):
    def __init__(self, atlas: Atlas, with_retired: bool = False) -> None:
        places = np.bincount(atlas.country, minlength=len(atlas.countries))
        columns: dict[str, Any] = {
            "photos": np.log(atlas.photos + 0.1),
            "country's places": np.log1p(places)[atlas.country],
            "population": np.log1p(atlas.population / 5000),
            "land area": np.log1p(atlas.area_km2 / 200),
            "sight": atlas.kind == Kind.SIGHT,
            "rural": atlas.kind == Kind.RURAL,
        }
        columns |= _retired(atlas) if with_retired else {}
        self._evidence = [
            Evidence(values.astype(np.float32), None, _NOTE, name, float(name == "photos"))
            for name, values in columns.items()
        ]

    def expects(self) -> list[Evidence]:
        return self._evidence


def open_source(context: EvidenceContext) -> Source:
    weights = context.calibration.weights.values()
    return Popularity(context.atlas, any("popularity: latitude" in own for own in weights))


def _retired(atlas: Atlas) -> dict[str, Any]:
    """These earn nothing on held-out photos, so no new fit has them. Stored calibrations do."""
    photos = totals(atlas.country, atlas.photos, len(atlas.countries))
    return {
        "photos nearby": np.log1p(atlas.photos_nearby),
        "country's photos": np.log(photos + 5)[atlas.country],
        "fame": atlas.fame,
        "latitude": np.abs(atlas.lat) / 45,
        **{name: TERRAINS[name](atlas) for name in ("mountains", "highland", "coast")},
    }
