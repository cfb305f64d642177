"""Which country a spot lies in."""

import json
from functools import cache
from itertools import compress

import numpy as np

from geoclue.arrays import Floats
from geoclue.atlas.geometry import inside_rings
from geoclue.atlas.places import FOLDER, load_atlas


def countries_at(lat: Floats, lon: Floats, or_nearest: bool = True) -> list[str]:
    """Each spot's country code. Borders take in coastal waters; beyond them, the nearest counts."""
    codes = np.full(len(lat), "", "U2")
    shapes, (west, south, east, north) = _borders()
    overlaps = (west <= lon.max(initial=-180)) & (east >= lon.min(initial=180))
    overlaps &= (south <= lat.max(initial=-90)) & (north >= lat.min(initial=90))
    for code, rings in compress(shapes, overlaps):
        codes[inside_rings(rings, lat, lon)] = code
    atlas = load_atlas()
    for spot in np.flatnonzero((codes == "") & or_nearest):
        codes[spot] = atlas.country_of(atlas.nearest(lat[spot], lon[spot])).code
    return [str(code) for code in codes]


@cache
def _borders() -> tuple[list[tuple[str, list[Floats]]], Floats]:
    """Each country's rings, and the boxes around them."""
    stored = json.loads((FOLDER / "borders.json").read_bytes())
    shapes = [(code, [np.array(ring) for ring in rings]) for code, rings in stored]
    corners = [np.concatenate(rings) for _, rings in shapes]
    return shapes, np.array([[*one.min(axis=0), *one.max(axis=0)] for one in corners]).T
