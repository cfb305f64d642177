"""Which country a spot lies in."""

import json
from functools import cache

import numpy as np

from geoclue.arrays import Floats
from geoclue.atlas.geometry import inside_rings
from geoclue.atlas.places import FOLDER, load_atlas


def countries_at(lat: Floats, lon: Floats, or_nearest: bool = True) -> list[str]:
    """Each spot's country code. Borders take in coastal waters; beyond them, the nearest counts."""
    codes = np.full(len(lat), "", "U2")
    for code, rings in _borders():
        codes[inside_rings(rings, lat, lon)] = code
    atlas = load_atlas()
    for spot in np.flatnonzero((codes == "") & or_nearest):
        codes[spot] = atlas.country_of(atlas.nearest(lat[spot], lon[spot])).code
    return [str(code) for code in codes]


@cache
def _borders() -> list[tuple[str, list[Floats]]]:
    shapes = json.loads((FOLDER / "borders.json").read_bytes())
    return [(code, [np.array(ring) for ring in rings]) for code, rings in shapes]
