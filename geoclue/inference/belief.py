"""A probability for each place, and the parts of an answer that are read from it."""

import math
from functools import cached_property

import numpy as np

from geoclue.answers.answer import CountryGuess, Pin, PinLevel, PlaceGuess, RegionGuess
from geoclue.arrays import Floats, Ints, largest, read_only, softmax, totals
from geoclue.atlas.geometry import EARTH_RADIUS_KM, km_between
from geoclue.atlas.places import Kind
from geoclue.inference.candidates import Candidates

# All pairs of places would take gigabytes, and the unlikely ones do not move the pin.
_PIN_CANDIDATES, _PIN_VOTERS = 64, 640
# The pin should be close at each of the scales that users care about: town, region, country.
_CLOSENESS_KM = (25, 150, 750)
_HALF_EARTH_KM = 20_000
_HALF = 0.495  # What is shown as 50%.
# The widest radius at which a pin is named after a town, and after a small and a large region.
_TOWN_KM, _SMALL_REGION_KM, _LARGE_REGION_KM = 50, 250, 1000
_IN_TOWN_KM = 15
_SAMPLED = 16
# The leading bits of a float are nearly its logarithm. Those of a squared chord sort distances
# into steps of a twentieth, without an arc cosine or a logarithm for each place.
_STEP_BITS, _NEAREST = 20, 2.0**-24
_FIRST_STEP = int(np.float32(_NEAREST).view(np.int32)) >> _STEP_BITS
_STEP_ENDS = ((_FIRST_STEP + 1 + np.arange(220, dtype=np.int32)) << _STEP_BITS).view(np.float32)
_STEP_KM = 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(np.sqrt(_STEP_ENDS) / 2, 1))
_CLOSENESS = np.zeros(_FIRST_STEP + len(_STEP_KM), np.float32)
_CLOSENESS[_FIRST_STEP:] = np.sum([np.exp(-_STEP_KM / scale) for scale in _CLOSENESS_KM], axis=0)


class Belief:
    """From a log-weight for every place of the atlas; only the candidates get any belief."""

    def __init__(self, candidates: Candidates, log_weights: Floats) -> None:
        self.atlas, self._places = candidates.atlas, candidates
        self._own = read_only(softmax(candidates.chosen(log_weights)))

    @cached_property
    def probabilities(self) -> Floats:
        return self._places.spread(self._own)

    @cached_property
    def by_region(self) -> Floats:
        return self._places.regions.add_up(self._own)

    @cached_property
    def by_country(self) -> Floats:
        return read_only(
            totals(self.atlas.country_of_region, self.by_region, len(self.atlas.countries))
        )

    @property
    def by_town(self) -> Floats:
        """By place, with a city's districts counted as the city unless the city is ruled out."""
        return self._places.spread(self._by_town)

    @cached_property
    def pin_place(self) -> int:
        """The place with half the belief, or else the leading country's nearest to the truth."""
        places, merged = self._places, self._by_town
        leader, voters = int(self.by_country.argmax()), self._likeliest_towns
        if self._has_favourite:
            return int(places.numbers[voters[0]])
        # Its likeliest places are mostly among the voters, which are ranked already.
        candidates = voters[self.atlas.country[places.numbers[voters]] == leader][:_PIN_CANDIDATES]
        if len(candidates) < _PIN_CANDIDATES:
            own = places.in_country(leader)
            candidates = own[_likeliest(merged[own], _PIN_CANDIDATES)]
        chords = (-2 * places.points[:, candidates].T) @ places.points[:, voters]
        chords += 2
        closeness = _CLOSENESS.take(_steps(np.maximum(chords, _NEAREST, out=chords)), mode="wrap")
        return int(places.numbers[candidates[np.argmax(closeness @ merged[voters])]])

    def country(self, code: str) -> CountryGuess:
        number = self.atlas.country_number[code]
        name, probability = self.atlas.countries[number].name, float(self.by_country[number])
        return CountryGuess(code, name, round(probability, 4))

    def countries(self, count: int) -> list[CountryGuess]:
        found = ((self.atlas.countries[n], self.by_country[n]) for n in self._countries[:count])
        return [CountryGuess(c.code, c.name, round(float(p), 4)) for c, p in found if p > 0]

    def regions(self, count: int) -> list[RegionGuess]:
        atlas, guesses = self.atlas, []
        for number in _likeliest(self.by_region, count).tolist():
            region, probability = atlas.regions[number], round(float(self.by_region[number]), 4)
            name = region.name or atlas.country_by_code(region.country).name
            guesses.append(RegionGuess(name, region.country, probability))
        return guesses

    def places(self, count: int) -> list[PlaceGuess]:
        atlas, merged = self.atlas, self._by_town
        best = self._likeliest_towns[:count] if count <= _PIN_VOTERS else _likeliest(merged, count)
        return [
            PlaceGuess(atlas.names[n], atlas.country_of(n).code, *self._position(n), round(p, 4))
            for n, p in zip(self._places.numbers[best].tolist(), merged[best].tolist(), strict=True)
        ]

    def pin(self, share: float) -> Pin:
        """With the radius that holds this `share` of the belief, rounded up to two digits."""
        km = _STEP_KM[np.searchsorted(self._within_steps, share * self._within_steps[-1])]
        digit = 10 ** max(0, int(math.log10(km)) - 1)
        radius = min(math.ceil(km / digit) * digit, _HALF_EARTH_KM)
        name, level = self.pin_name(radius)
        return Pin(name, *self._position(self.pin_place), radius, level)

    def share_within(self, km: float) -> float:
        """How much belief lies closer to the pin than `km`: the inverse of the radius."""
        step = min(int(np.searchsorted(_STEP_KM, km)), len(self._within_steps))
        return float(self._within_steps[step - 1]) if step else 0.0

    def pin_name(self, radius_km: int) -> tuple[str, PinLevel]:
        atlas, place = self.atlas, self.pin_place
        is_sight = atlas.kind[place] == Kind.SIGHT
        if self._has_favourite:
            return atlas.names[place], "sight" if is_sight else "town"
        if radius_km <= _TOWN_KM:
            is_first_town = not is_sight and place == self._places.numbers[self._likeliest_towns[0]]
            return atlas.names[place] if is_first_town else self._town_around(radius_km), "town"
        name, region = atlas.region_of(place).name, atlas.region[place]
        if name and radius_km <= _LARGE_REGION_KM and self.by_region[region] >= _HALF:
            across_km = math.sqrt(atlas.area_km2[atlas.region == region].sum())
            if radius_km <= _SMALL_REGION_KM + across_km:
                return name, "region"
        return atlas.country_of(place).name, "country"

    def _town_around(self, radius_km: int) -> str:
        """The wider the radius, the sooner a large city counts before a suburb that is nearer."""
        atlas, places, pin = self.atlas, self._places, self.pin_place
        towns = places.numbers[places.in_country(int(atlas.country[pin]))]
        km = km_between(atlas.points[towns], atlas.points[pin])
        is_near = (atlas.kind[towns] == Kind.TOWN) & (km <= _IN_TOWN_KM)
        if not is_near.any():
            return "near " * bool(atlas.kind[pin] == Kind.SIGHT) + atlas.names[pin]
        town = towns[np.argmax(is_near * (atlas.population[towns] + 1) / (km + radius_km / 2) ** 2)]
        city = atlas.parent[town]
        return atlas.names[int(city if city in towns else town)]

    @cached_property
    def _has_favourite(self) -> bool:
        best = self._likeliest_towns[0]
        leads = self.atlas.country[self._places.numbers[best]] == self.by_country.argmax()
        return bool(leads and self._by_town[best] >= _HALF)

    @cached_property
    def _countries(self) -> list[int]:
        ranked: list[int] = np.argsort(-self.by_country, kind="stable").tolist()
        return ranked

    @cached_property
    def _by_town(self) -> Floats:
        districts, cities = self._places.districts
        merged = self._own.copy()
        np.add.at(merged, cities, merged[districts])
        merged[districts] = 0
        return merged

    @cached_property
    def _likeliest_towns(self) -> Ints:
        return _likeliest(self._by_town, _PIN_VOTERS)

    @cached_property
    def _within_steps(self) -> Floats:
        chords = (-2 * self.atlas.points[self.pin_place]).astype(np.float32) @ self._places.points
        chords += self._places.reach
        return np.cumsum(totals(_steps(chords), self._own)[_FIRST_STEP:])

    def _position(self, place: int) -> tuple[float, float]:
        return round(float(self.atlas.lat[place]), 4), round(float(self.atlas.lon[place]), 4)


def _steps(squared_chords: Floats) -> Ints:
    steps: Ints = np.right_shift(squared_chords.view(np.int32), _STEP_BITS, dtype=np.intp)
    return steps


def _likeliest(probabilities: Floats, count: int) -> Ints:
    """Selecting among all is slow, so a sample first says about how likely the last will be."""
    sample = probabilities[::_SAMPLED]
    spare = 2 * count // _SAMPLED + 8
    bar = np.partition(sample, -spare)[-spare] if spare < len(sample) // 2 else 0
    possible = np.flatnonzero(probabilities > bar)
    if len(possible) < count and bar:
        possible = np.flatnonzero(probabilities > 0)
    return possible[largest(probabilities[possible], count)]
