"""The atlas: one table of places, and the regions and countries that they belong to."""

import json
import re
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import geoclue_weights
from geoclue.arrays import Floats, Ints, Mask
from geoclue.atlas.geometry import km_between, to_points

FOLDER = geoclue_weights.FOLDER / "atlas"
_TAKES_THE = re.compile(
    r"^United|Islands$|Republic|Territor|^(Netherlands|Philippines|Bahamas|Maldives|Comoros|Isle)"
)
Position = tuple[float, float]
"""Latitude and longitude."""


class Kind(IntEnum):
    TOWN = 0
    SIGHT = 1
    RURAL = 2


@dataclass(frozen=True)
class Country:
    """A country or territory."""

    code: str
    iso3: str
    geonameid: int
    name: str
    aliases: list[str]
    demonyms: list[str]
    continent: str
    un_member: bool
    neighbours: list[str]
    languages: list[str]
    """ISO 639 codes, the most spoken first."""
    drives_on: str
    speed_unit: str
    calling_codes: list[str]
    domain: str

    @property
    def in_a_sentence(self) -> str:
        return f"the {self.name}" if _TAKES_THE.search(self.name) else self.name


@dataclass(frozen=True)
class Region:
    """A first-level region. A territory without any has one whose name is empty."""

    country: str
    name: str


@dataclass(frozen=True)
class Group:
    """Countries known by one name. A continent lists none: each place has its own."""

    names: list[str]
    countries: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Atlas:
    """Every array has one entry for each place; the atlas's card describes them."""

    key: str
    continents: list[str]
    groups: list[Group]
    countries: list[Country]
    regions: list[Region]
    names: list[str]
    id: Ints
    lat: Floats
    lon: Floats
    kind: Ints
    continent: Ints
    country: Ints
    region: Ints
    parent: Ints
    population: Ints
    fame: Ints
    area_km2: Floats
    photos: Floats
    photos_nearby: Floats
    coast_km: Ints
    river_km: Ints
    lake_km: Ints
    landmass_km2: Floats
    built_up: Mask
    elevation_m: Ints
    relief_m: Ints
    climate: NDArray[np.bytes_]

    def __len__(self) -> int:
        return len(self.id)

    @cached_property
    def points(self) -> Floats:
        return to_points(self.lat, self.lon)

    @cached_property
    def country_number(self) -> dict[str, int]:
        return {country.code: number for number, country in enumerate(self.countries)}

    @cached_property
    def country_of_region(self) -> Ints:
        return np.array([self.country_number[region.country] for region in self.regions])

    @cached_property
    def is_sight(self) -> Mask:
        """Also the districts that stand for a sight of their name, as the Sagrada Família does."""
        is_district = self.parent != np.arange(len(self))
        sights: Mask = (self.kind == Kind.SIGHT) | (is_district & (self.fame > 0))
        return sights

    def country_by_code(self, code: str) -> Country:
        return self.countries[self.country_number[code]]

    def country_of(self, place: int) -> Country:
        return self.countries[int(self.country[place])]

    def region_of(self, place: int) -> Region:
        return self.regions[int(self.region[place])]

    def in_countries(self, codes: list[str]) -> Mask:
        chosen = np.zeros(len(self.countries), bool)
        chosen[[self.country_number[code] for code in codes]] = True
        return chosen[self.country]

    def in_group(self, group: Group) -> Mask:
        if group.countries:
            return self.in_countries(group.countries)
        inside: Mask = self.continent == self.continents.index(group.names[0])
        return inside

    def km_from(self, lat: float, lon: float) -> Floats:
        return km_between(self.points, to_points(lat, lon))

    def nearest(self, lat: float, lon: float, country: str | None = None) -> int:
        """The place closest to a spot; of that country, if one is given and has a place."""
        return int(self.nearest_each(np.array([lat]), np.array([lon]), country)[0])

    def nearest_each(self, lat: Floats, lon: Floats, country: str | None = None) -> Ints:
        own = np.flatnonzero(self.in_countries([country] if country else []))
        candidates = own if len(own) else np.arange(len(self))
        points = self.points[candidates]
        spots = np.array_split(to_points(lat, lon), 1 + len(lat) // 100)
        closest: Ints = np.concatenate([(some @ points.T).argmax(axis=1) for some in spots])
        return candidates[closest]

    def columns(self) -> dict[str, NDArray[Any]]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


@cache
def load_atlas() -> Atlas:
    """The atlas that ships with geoclue."""
    areas = json.loads((FOLDER / "areas.json").read_bytes())
    with np.load(FOLDER / "places.npz") as file:
        columns = dict(file)
    for name in ("country", "region", "parent"):  # numpy would widen these on every use.
        columns[name] = columns[name].astype(np.intp)
    return Atlas(
        key=areas["id"],
        continents=areas["continents"],
        groups=[Group(**group) for group in areas["groups"]],
        countries=[Country(**country) for country in areas["countries"]],
        regions=[Region(*region) for region in areas["regions"]],
        names=columns.pop("names").tobytes().decode().split("\n"),
        **columns,
    )
