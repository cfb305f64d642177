"""How often each thing shows in a street photo of each country."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

import geoclue_weights
from geoclue.arrays import Floats
from geoclue.atlas.places import load_atlas
from geoclue.errors import ModelError
from geoclue.things.vocabulary import countries_in, vocabulary

COUNTS = geoclue_weights.FOLDER / "things" / "counts.json"
RARE, OCCURS, COMMON = range(3)
# In the share of photos, by how common the vocabulary calls a thing, before any are counted.
_EXPECTED = np.array([0.002, 0.025, 0.1])
# The vocabulary's word on one country is worth this many of its photos.
_WORTH_PHOTOS = 40
_TELLING = 2.0  # A thing that is this many times as frequent tells one country from another.
_RARE_FROM, _BEYOND_CHANCE = 5, 1.96  # In times, and in deviations.
_LEAST_COUNTED, _LEAST_PHOTOS = 3, 10
# Law, climate or faith decide these. Any other thing may well be found where it is not listed.
_STRICT_FAMILIES = (
    "road markings", "kerbs and pavements", "signs", "number plates", "the camera car", "trees",
    "monuments",
)  # fmt: skip


@dataclass(frozen=True)
class Difference:
    """A thing that is far more frequent in one country than in another."""

    thing: str
    favours: str
    against: str
    times: float

    @property
    def use(self) -> float:
        """How much it is worth looking for: most if it is a rule, and common where it holds."""
        own, other = (level_of(self.thing, code) for code in (self.favours, self.against))
        is_strict = vocabulary()[self.thing].family in _STRICT_FAMILIES
        return (1 + own) * (0.5 + own - other) * (1 + is_strict) * math.sqrt(min(self.times, 9))

    @property
    def meaning(self) -> str:
        own, other = (
            load_atlas().country_by_code(c).in_a_sentence for c in (self.favours, self.against)
        )
        levels = [level_of(self.thing, code) for code in (self.favours, self.against)]
        if levels[1] == RARE and self.times >= _RARE_FROM and _is_known(self.thing, self.against):
            return f"{'common' if levels[0] == COMMON else 'found'} in {own}, and rare in {other}"
        return f"more common in {own} than in {other}"


@cache
def rates_of(thing: str) -> Floats:
    """For each of the atlas's countries, the share of street photos that plainly show it."""
    levels, (photos, seen) = _levels(thing), _counted(thing)
    # Some things show in every second photo where they are common, and others in few.
    scale = (seen.sum() + 3) / (photos @ _EXPECTED[levels] + 3)
    own = np.minimum(scale * _EXPECTED, 0.6)
    pooled = (np.bincount(levels, seen, 3) + 2) / (np.bincount(levels, photos, 3) + 2 / own)
    expected = np.maximum.accumulate(pooled)[levels]
    rates: Floats = (seen + _WORTH_PHOTOS * expected) / (photos + _WORTH_PHOTOS)
    return rates


def level_of(thing: str, country: str) -> int:
    return int(_levels(thing)[load_atlas().country_number[country]])


def is_typical(thing: str, country: str) -> bool:
    """Whether it is worth a mention there, though it does not tell the country from its rival."""
    rates, number = rates_of(thing), load_atlas().country_number[country]
    is_counted = _counted(thing)[1][number] >= _LEAST_COUNTED and rates[number] > 1.5 * rates.mean()
    return level_of(thing, country) == COMMON or bool(is_counted)


def difference(thing: str, one: str, other: str) -> Difference | None:
    """Counts alone make one only if chance would hardly give them."""
    numbers, rates = load_atlas().country_number, rates_of(thing)
    if rates[numbers[one]] < rates[numbers[other]]:
        one, other = other, one
    lead, both = level_of(thing, one) - level_of(thing, other), [numbers[one], numbers[other]]
    if (times := float(rates[both[0]] / rates[both[1]])) < _TELLING or lead < 0:
        return None
    photos, seen = (counts[both] for counts in _counted(thing))
    share = photos[0] / max(photos.sum(), 1)
    spread = math.sqrt(seen.sum() * share * (1 - share))
    is_counted = seen[0] - 0.5 - share * seen.sum() > _BEYOND_CHANCE * spread
    is_listed = lead > 0 and (level_of(thing, one) == COMMON or _is_known(thing, other))
    return Difference(thing, one, other, times) if is_listed or is_counted else None


@cache
def differences(one: str, other: str) -> Sequence[Difference]:
    """All of them, the most useful first."""
    found: Iterator[Difference] = filter(None, (difference(t, one, other) for t in vocabulary()))
    return sorted(found, key=lambda own: -own.use)


def _is_known(thing: str, country: str) -> bool:
    return vocabulary()[thing].family in _STRICT_FAMILIES or _has_photos(country)


def _has_photos(country: str) -> bool:
    return bool(_counts()["photos"].get(country, 0) >= _LEAST_PHOTOS)


@cache
def _levels(thing: str) -> Any:
    own, numbers = vocabulary()[thing], load_atlas().country_number
    levels = np.full(len(numbers), RARE)
    for level, areas in ((OCCURS, own.occurs), (COMMON, own.common)):
        levels[[numbers[code] for code in countries_in(areas)]] = level
    return levels


@cache
def _counted(thing: str) -> tuple[Floats, Floats]:
    """For each country, the photos that were searched for it, and those in which it was seen."""
    counts, numbers = _counts(), load_atlas().country_number
    found = np.zeros((2, len(numbers)))
    if thing in counts["seen"]:
        for row, own in zip(found, (counts["photos"], counts["seen"][thing]), strict=True):
            row[[numbers[code] for code in own]] = list(own.values())
    return found[0], found[1]


@cache
def _counts() -> Any:
    try:
        return json.loads(COUNTS.read_bytes())
    except (OSError, ValueError) as error:
        raise ModelError(f"{COUNTS} is missing or damaged; install geoclue again.") from error
