"""Chooses the atlas's places: towns, sights, and rural cells for the land between."""

import csv
import math
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from atlas_parts import sources
from atlas_parts.sources import Record, km
from geoclue.arrays import Floats
from geoclue.atlas.geometry import EARTH_RADIUS_KM, to_points
from geoclue.atlas.places import Kind
from geoclue.atlas.spelling import fold

TOWNS_A_COUNTRY = 30  # What the hierarchical method chooses from.
CELL_KM = 75
FAR_FROM_TOWN_KM = 35
_RURAL_IDS, _SIGHT_IDS = 10**9, 10**10


def points_of(places: list[Record]) -> Floats:
    return to_points([p["latitude"] for p in places], [p["longitude"] for p in places])


def choose_towns(settlements: list[Record], photos: Floats) -> list[Record]:
    """Every town, and the villages that a country, a region or many photos would otherwise lack."""
    towns = [place for place in settlements if place["is_town"]]
    to_town, _ = KDTree(points_of(towns)).query(photos)
    to_village, village = KDTree(points_of(settlements)).query(photos)
    photographed = Counter(village[(km(to_town) > 12) & (km(to_village) < 8)].tolist())
    in_country: Counter[str] = Counter()
    in_region: Counter[object] = Counter()
    chosen = []
    for index, place in enumerate(settlements):
        needed = in_country[place["countrycode"]] < TOWNS_A_COUNTRY and place["population"] >= 1000
        if place["is_town"] or needed or not in_region[place["region"]] or photographed[index] >= 3:
            chosen.append(place | {"id": place["geonameid"], "kind": Kind.TOWN})
            in_country[place["countrycode"]] += 1
            in_region[place["region"]] += 1
    return chosen


def mark_districts(towns: list[Record]) -> None:
    """GeoNames lists Brooklyn like any town; give such places the `parent` that they lie in."""
    points = points_of(towns)
    tree = KDTree(points)
    for index, city in enumerate(towns):  # Largest first.
        if city["population"] < 100_000 or "parent" in city:
            continue
        reach = min(0.007 * math.sqrt(city["population"]), 18)
        for other in tree.query_ball_point(points[index], reach / EARTH_RADIUS_KM):
            town = towns[other]
            if town["region"] == city["region"] and 3 * town["population"] <= city["population"]:
                town.setdefault("parent", index)


def read_sights(towns: list[Record]) -> list[Record]:
    """The sights that are not in the atlas as towns already. Those pass on their fame instead."""
    tree = KDTree(points_of(towns))
    sights = []
    for row in csv.DictReader((sources.OWN_SOURCES / "sights.csv").read_text("utf-8").splitlines()):
        lat, lon, fame = float(row["lat"]), float(row["lon"]), int(row["fame"])
        nearby = [
            towns[i] for i in tree.query_ball_point(to_points(lat, lon), 10 / EARTH_RADIUS_KM)
        ]
        if same := [town for town in nearby if fold(town["name"]) == fold(row["name"])]:
            same[0]["fame"] = fame
            continue
        number = zlib.crc32(f"{row['country']} {row['name']}".encode())
        sights.append(_place(_SIGHT_IDS + number, Kind.SIGHT, row["country"], lat, lon))
        sights[-1] |= {"name": row["name"], "fame": fame}
    return sights


def land_grid(folder: Path, borders: list[Record], step_km: float) -> list[Record]:
    """Points about `step_km` apart on all land, each with its country."""
    step = math.degrees(step_km / EARTH_RADIUS_KM)
    rows = [
        np.stack(
            np.broadcast_arrays(lat, np.arange(-179.9, 180, step / math.cos(math.radians(lat))))
        )
        for lat in np.arange(-78, 84, step)
    ]
    lat, lon = np.concatenate(rows, axis=1)
    _, land = sources.natural_earth(folder, "admin_0_countries_lakes")
    numbers = np.flatnonzero(np.array(sources.first_containing(land, lat, lon)) >= 0)
    codes = sources.codes_at(borders, lat[numbers], lon[numbers])
    return [
        _place(_RURAL_IDS + number, Kind.RURAL, code, lat[number], lon[number])
        for number, code in zip(numbers.tolist(), codes, strict=True)
        if code
    ]


def rural_cells(grid: list[Record], towns: list[Record]) -> list[Record]:
    to_town, _ = KDTree(points_of(towns)).query(points_of(grid))
    return [cell for cell, d in zip(grid, km(to_town), strict=True) if d > FAR_FROM_TOWN_KM]


def fill_empty_countries(places: list[Record], borders: list[Record]) -> list[Record]:
    """One cell for each uninhabited territory that the grid misses."""
    seen = {place["countrycode"] for place in places}
    empty = {border["code"]: border["shape"] for border in borders if border["code"] not in seen}
    spots = {code: shape.representative_point() for code, shape in empty.items()}
    return [
        _place(_RURAL_IDS - int(code, 36), Kind.RURAL, code, spot.y, spot.x)
        for code, spot in sorted(spots.items())
    ]


def _place(number: int, kind: Kind, country: str, lat: float, lon: float) -> Record:
    position = {"latitude": lat, "longitude": lon}
    return {"id": number, "kind": kind, "countrycode": country, "population": 0} | position
