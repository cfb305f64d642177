"""The places that a belief can hold, with what every belief over them can share."""

from functools import cached_property, lru_cache

import numpy as np

from geoclue.arrays import Floats, Grouping, Ints
from geoclue.atlas.geometry import EARTH_RADIUS_KM
from geoclue.atlas.places import Atlas, Kind


class Candidates:
    """Some places of an atlas. A prior leaves few, and answers are then read from those alone."""

    def __init__(self, atlas: Atlas, numbers: Ints) -> None:
        self.atlas, self.numbers = atlas, numbers
        self.regions = Grouping(atlas.region[numbers], len(atlas.regions))
        self._by_country: dict[int, Ints] = {}

    @cached_property
    def countries(self) -> Grouping:
        return Grouping(self.atlas.country[self.numbers], len(self.atlas.countries))

    @cached_property
    def points(self) -> Floats:
        return np.ascontiguousarray(self.atlas.points[self.numbers].T, np.float32)

    @cached_property
    def reach(self) -> Floats:
        """Two, and the square of how far from a place the photos that it stands for may be."""
        least = np.where(self.atlas.kind == Kind.SIGHT, 5, 8)
        km = np.maximum(np.sqrt(self.atlas.area_km2 / np.pi) * 0.7, least)[self.numbers]
        return np.asarray(2 + np.square(km / EARTH_RADIUS_KM), np.float32)

    @cached_property
    def districts(self) -> tuple[Ints, Ints]:
        """Positions among these places: of districts, and of their cities."""
        position = np.full(len(self.atlas), -1)
        position[self.numbers] = own = np.arange(len(self.numbers))
        cities = position[self.atlas.parent[self.numbers]]
        districts = np.flatnonzero((cities >= 0) & (cities != own))
        return districts, cities[districts]

    def in_country(self, country: int) -> Ints:
        if country not in self._by_country:
            self._by_country[country] = np.flatnonzero(self.atlas.country[self.numbers] == country)
        return self._by_country[country]

    def chosen(self, values: Floats) -> Floats:
        return values if len(self.numbers) == len(values) else values.take(self.numbers)

    def spread(self, values: Floats) -> Floats:
        if len(values) == len(self.atlas):
            return values
        spread = np.zeros(len(self.atlas), values.dtype)
        spread[self.numbers] = values
        return spread


@lru_cache(maxsize=2)
def everywhere(atlas: Atlas) -> Candidates:
    return Candidates(atlas, np.arange(len(atlas)))
