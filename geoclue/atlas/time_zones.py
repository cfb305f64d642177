"""The time zone of each place."""

import numpy as np

from geoclue.arrays import Ints
from geoclue.atlas.places import FOLDER, Atlas, load_atlas


def time_zones(atlas: Atlas) -> tuple[list[str], Ints]:
    """Names such as Europe/Kyiv, and for each place the position of its own among them."""
    with np.load(FOLDER / "time_zones.npz") as file:
        names, numbers = file["names"].astype(str).tolist(), file["numbers"].astype(np.intp)
    if atlas.key == (shipped := load_atlas()).key:
        return names, numbers
    nearest = np.zeros(len(atlas), np.intp)
    for country in np.unique(atlas.country):
        own, code = atlas.country == country, atlas.countries[country].code
        nearest[own] = shipped.nearest_each(atlas.lat[own], atlas.lon[own], code)
    return names, numbers[nearest]
