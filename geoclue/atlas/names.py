"""Finds groups, countries, regions, towns and sights by name."""

import gzip
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Literal

from geoclue.arrays import Mask
from geoclue.atlas.geometry import km_between
from geoclue.atlas.places import FOLDER, Atlas, Position, load_atlas
from geoclue.atlas.spelling import fold

Level = Literal["group", "country", "region", "place", "area"]
_LEVELS: dict[str, Level] = {"g": "group", "c": "country", "r": "region", "p": "place"}
_INDEX = FOLDER / "names.txt.gz"
_BESIDE_KM = 60
SPELT_OUT_UP_TO = 8


@dataclass(frozen=True)
class Named:
    """Something that has a name. An "area" is any that the atlas has no entry for."""

    level: Level
    number: int
    """Its position among the atlas's groups, countries, regions or places."""

    @property
    def name(self) -> str:
        atlas = load_atlas()
        if self.level == "group":
            return atlas.groups[self.number].names[0]
        if self.level == "country":
            return atlas.countries[self.number].name
        if self.level == "region":
            return atlas.regions[self.number].name
        return atlas.names[self.number]

    @property
    def country(self) -> str | None:
        """The code of the one country that it is or lies in."""
        atlas = load_atlas()
        if self.level == "country":
            return atlas.countries[self.number].code
        return None if self.region is None else atlas.regions[self.region].country

    @property
    def region(self) -> int | None:
        if self.level == "place":
            return int(load_atlas().region[self.number])
        return self.number if self.level == "region" else None

    @property
    def position(self) -> Position | None:
        if self.level != "place":
            return None
        return float(load_atlas().lat[self.number]), float(load_atlas().lon[self.number])

    @property
    def is_sight(self) -> bool:
        return self.level == "place" and bool(load_atlas().is_sight[self.number])

    @property
    def renown(self) -> float:
        """Its people, or as many as would make it as well known."""
        atlas = load_atlas()
        if self.level == "place":
            return float(atlas.population[self.number] + 5000 * 4.0 ** atlas.fame[self.number])
        return float(atlas.population[self.covers(atlas)].sum())

    @property
    def full_name(self) -> str:
        """With its region and country, where it has them."""
        atlas, parts = load_atlas(), [self.name]
        if self.level == "place" and self.region is not None:
            parts.append(atlas.regions[self.region].name)
        if self.country:
            parts.append(atlas.country_by_code(self.country).name)
        return ", ".join(name for name, _ in groupby(filter(None, parts)))

    @property
    def in_words(self) -> str:
        """What it covers, for a user to check."""
        atlas = load_atlas()
        if self.level == "place":
            return f"{self.full_name}, and {self.reach_km:g} km around it"
        if self.level == "region":
            return f"the region {self.full_name}"
        if self.level == "group" and (codes := atlas.groups[self.number].countries):
            if len(codes) > SPELT_OUT_UP_TO:
                return f"{self.name}: {', '.join(codes)}"
            return ", ".join(sorted(atlas.country_by_code(c).name for c in codes))
        return self.name

    @property
    def reach_km(self) -> float:
        """How far a town's or sight's surroundings extend: from 25 km, to 50 for the largest."""
        return min(50, max(25, round(0.016 * math.sqrt(load_atlas().population[self.number]))))

    def covers(self, atlas: Atlas) -> Mask:
        """Which places of `atlas`, which may be the user's own, belong to it."""
        shipped = load_atlas()
        if self.level == "group":
            return atlas.in_group(shipped.groups[self.number])
        if spot := self.position:
            same_country = atlas.country == shipped.country[self.number]
            return (atlas.km_from(*spot) <= self.reach_km) & same_country  # type: ignore[no-any-return]
        inside: Mask = (atlas.country if self.level == "country" else atlas.region) == self.number
        return inside


def find_places(text: str) -> list[Named]:
    """All that the atlas has by this name, the likeliest first. "Paris, Texas" narrows "Paris"."""
    if found := look_up(text):
        return list(found)
    name, comma, rest = text.partition(",")
    if not comma:
        return []
    atlas = load_atlas()
    candidates = [named for named in look_up(name) if named.level != "group"]
    # "Georgia" after a comma may be either, so any reading that holds the place will do.
    around = [area.covers(atlas) for area in find_places(rest)[:5]] if candidates else []
    return [
        named
        for named in candidates
        if any(
            area[named.number] if named.level == "place" else area[named.covers(atlas)].mean() > 0.5
            for area in around
        )
    ]


def as_town(found: Sequence[Named]) -> Named | None:
    """The town or sight among the meanings of a name, unless an area is clearly what is meant.

    "Kharkiv" and "Stockholm" name a region and a town inside it; "Washington" and "Georgia" name
    areas, and towns that lie elsewhere.
    """
    if found[0].level == "place":
        return found[0]
    if found[0].level != "region":
        return None
    towns = (named for named in found if named.level == "place")
    return next((town for town in towns if town.region == found[0].number), None)


def every_name() -> frozenset[str]:
    """Folded, for callers that test many words before they look any up."""
    return frozenset(line.partition("\t")[0] for line in _unpacked(_INDEX).decode().split("\n"))


def find_country(text: str) -> str | None:
    """The code of the country with this name or code."""
    return next((named.country for named in look_up(text) if named.level == "country"), None)


@lru_cache(maxsize=2000)  # Tables ask for each row, and a search takes half a millisecond.
def look_up(name: str) -> tuple[Named, ...]:
    if (row := next(rows_of(_INDEX, fold(name)), None)) is None:
        return ()
    entries = row[0].split()
    found = [(Named(_LEVELS[e[0].lower()], int(e[1:])), e[0].isupper()) for e in entries]
    ranked = [named for named, own_name in sorted(found, key=lambda pair: _rank(*pair))]
    if ranked[0].level == "region" and (city := _city_left_out(ranked)):
        ranked.insert(0, ranked.pop(ranked.index(city)))
    return tuple(ranked)


def _city_left_out(ranked: list[Named]) -> Named | None:
    """Minsk and Sofia are not part of the regions named after them, and are what people mean."""
    atlas, region = load_atlas(), ranked[0]
    city = next((n for n in ranked if n.level == "place" and n.country == region.country), None)
    if city is None or atlas.region[city.number] == region.number:
        return None
    km = km_between(atlas.points[region.covers(atlas)], atlas.points[city.number])
    return city if km.min() < _BESIDE_KM else None


def _rank(named: Named, own_name: bool) -> tuple[int, float]:
    """Countries, then regions, then places; but a small region yields to a far larger city."""
    if named.level in ("group", "country"):
        return (0 if own_name else 1), (named.level == "group")
    if named.level == "region":
        people = named.renown
        # Even under another of its names, a region comes before the town that it is named after.
        people = 3 * people + 50_000 if own_name else 2 * people
    else:
        people = named.renown * (1 if own_name else 0.2)
    return 2, -people


def rows_of(path: Path, key: str) -> Iterator[list[str]]:
    """From lines of fields with tabs between them, of which the first is a folded name.

    Searching the bytes is far quicker than parsing them.
    """
    index, start, sought = _unpacked(path), 0, f"\n{key}\t".encode(errors="replace")
    while (start := index.find(sought, start) + 1) > 0:
        yield index[start : index.index(b"\n", start)].decode().split("\t")[1:]


@cache
def _unpacked(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes())
