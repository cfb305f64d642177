"""A probability for each place, and the parts of an answer that are read from it."""

import math
from functools import cached_property, lru_cache

import numpy as np

from geoclue.arrays import Floats, largest, totals
from geoclue.atlas.geometry import EARTH_RADIUS_KM, km_between
from geoclue.atlas.places import Atlas, Kind
from geoclue.locating.answer import CountryGuess, Pin, PlaceGuess, RegionGuess

# All pairs of places would take gigabytes, and the unlikely ones do not move the pin.
_PIN_CANDIDATES, _PIN_VOTERS = 96, 768
# The pin should be close at each of the scales that users care about: town, region, country.
_CLOSENESS_KM = (25, 150, 750)
_STEPS_A_DOUBLING = 8  # Of the distance, in the histogram that the radius is read from.
_HALF_EARTH_KM = 20_000


class Belief:
    def __init__(self, atlas: Atlas, probabilities: Floats) -> None:
        self.atlas = atlas
        self.probabilities = probabilities

    @cached_property
    def by_country(self) -> Floats:
        return totals(self.atlas.country, self.probabilities, len(self.atlas.countries))

    @cached_property
    def by_town(self) -> Floats:
        """By place, with a city's districts counted as the city unless the city is ruled out."""
        districts = _districts(self.atlas)
        districts = districts[self.probabilities[self.atlas.parent[districts]] > 0]
        merged = self.probabilities.copy()
        np.add.at(merged, self.atlas.parent[districts], merged[districts])
        merged[districts] = 0
        return merged

    @cached_property
    def pin_place(self) -> int:
        """The place in the leading country that is expected to be closest to the truth."""
        atlas = self.atlas
        own = np.flatnonzero(atlas.country == self.by_country.argmax())
        candidates = own[_likeliest(self.by_town[own], _PIN_CANDIDATES)]
        voters = _likeliest(self.by_town, _PIN_VOTERS)
        km = km_between(atlas.points[candidates], atlas.points[voters]).astype(np.float32)
        closeness = sum(np.exp(km / -scale) for scale in _CLOSENESS_KM)
        return int(candidates[np.argmax(closeness @ self.by_town[voters])])

    def countries(self, count: int) -> list[CountryGuess]:
        found = ((self.atlas.countries[n], p) for n, p in _ranked(self.by_country, count))
        return [CountryGuess(country.code, country.name, p) for country, p in found]

    def regions(self, count: int) -> list[RegionGuess]:
        atlas, guesses = self.atlas, []
        for number, probability in _ranked(totals(atlas.region, self.probabilities), count):
            region = atlas.regions[number]
            name = region.name or atlas.country_by_code(region.country).name
            guesses.append(RegionGuess(name, region.country, probability))
        return guesses

    def places(self, count: int) -> list[PlaceGuess]:
        atlas = self.atlas
        return [
            PlaceGuess(atlas.names[n], atlas.country_of(n).code, *self._position(n), probability)
            for n, probability in _ranked(self.by_town, count)
        ]

    def pin(self, share: float) -> Pin:
        """With the radius that holds this `share` of the belief, rounded up to two digits."""
        steps = int(np.searchsorted(self._within_steps, share * self._within_steps[-1])) + 1
        km = 2 ** (steps / _STEPS_A_DOUBLING)
        digit = 10 ** max(0, int(math.log10(km)) - 1)
        radius = min(math.ceil(km / digit) * digit, _HALF_EARTH_KM)
        return Pin(self.atlas.names[self.pin_place], *self._position(self.pin_place), radius)

    def share_within(self, km: float) -> float:
        """How much belief lies closer to the pin than `km`: the inverse of the radius."""
        step = int(_STEPS_A_DOUBLING * math.log2(max(km, 1)))
        return float(self._within_steps[min(step, len(self._within_steps)) - 1]) if step else 0.0

    @cached_property
    def _within_steps(self) -> Floats:
        points, extent_km = _geometry(self.atlas)
        cosines = np.clip(points @ points[self.pin_place], -1, 1)
        km = np.hypot(EARTH_RADIUS_KM * np.arccos(cosines), extent_km)
        steps = (_STEPS_A_DOUBLING * np.log2(km)).astype(np.intp)
        return np.cumsum(totals(steps, self.probabilities))

    def _position(self, place: int) -> tuple[float, float]:
        return round(float(self.atlas.lat[place]), 4), round(float(self.atlas.lon[place]), 4)


def _likeliest(probabilities: Floats, count: int) -> np.typing.NDArray[np.intp]:
    # Selecting among mostly equal zeros is slow, and a prior leaves little else.
    possible = np.flatnonzero(probabilities > 0)
    return possible[largest(probabilities[possible], count)]


def _ranked(probabilities: Floats, count: int) -> list[tuple[int, float]]:
    return [(int(n), round(float(probabilities[n]), 4)) for n in _likeliest(probabilities, count)]


@lru_cache(maxsize=2)
def _districts(atlas: Atlas) -> np.typing.NDArray[np.intp]:
    return np.flatnonzero(atlas.parent != np.arange(len(atlas)))


@lru_cache(maxsize=2)
def _geometry(atlas: Atlas) -> tuple[Floats, Floats]:
    """Each place's point, and how far from that point the photos that it stands for may be."""
    least = np.where(atlas.kind == Kind.SIGHT, 4, 8)
    extent = np.maximum(np.sqrt(atlas.area_km2 / np.pi) * 0.7, least)
    return np.asfortranarray(atlas.points, np.float32), extent.astype(np.float32)
