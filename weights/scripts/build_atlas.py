"""Build the atlas from the folder that fetch_sources.sh fills: `build_atlas.py SOURCES`."""

import gzip
import hashlib
import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from atlas_parts import attributes, countries, places, regions, sources
from atlas_parts.sources import Record

from geoclue.atlas.geometry import to_points
from geoclue.atlas.places import FOLDER, Kind
from geoclue.atlas.spelling import fold

AREA_STEP_KM = 20
ALIASES_FROM_PEOPLE = 30_000
# Words that make a region's name official and that people leave out.
REGION_WORDS = re.compile(
    r"^(state|province|region|republic|departamento|provincia|canton|emirate|autonomous \w+)"
    r"( of| de| del)? | (county|province|region|oblast|krai|governorate|prefecture|state|district"
    r"|department|voivodeship|municipality|division|republic|parish|canton|city)$"
)


def main(folder: Path) -> None:
    borders = sources.borders(folder)
    country_rows, groups = countries.build(folder, borders)
    number_of = {country["code"]: number for number, country in enumerate(country_rows)}
    photos = to_points(*sources.photo_positions(folder).T)

    settlements = [place for place in sources.settlements() if place["countrycode"] in number_of]
    regions.name_regions(folder, settlements)
    towns = places.choose_towns(settlements, photos)
    places.mark_districts(towns)
    others = places.read_sights(towns)
    others += places.rural_cells(places.land_grid(folder, borders, places.CELL_KM), towns)
    others += places.fill_empty_countries(towns + others, borders)
    regions.adopt_nearest(folder, others, settlements)
    rows = towns + others
    region_rows = sorted({place["region"] for place in rows})
    for place in rows:
        around = place["region"][1] or country_rows[number_of[place["countrycode"]]]["name"]
        place["name"] = place["name"] or f"rural {around}"

    region_number = {region: number for number, region in enumerate(region_rows)}
    lat, lon = np.array([(place["latitude"], place["longitude"]) for place in rows], np.float64).T
    continents = [names[0] for names in countries.CONTINENTS.values()]
    columns: dict[str, Any] = {
        "id": np.array([place["id"] for place in rows]),
        "lat": lat.round(4).astype(np.float32),
        "lon": lon.round(4).astype(np.float32),
        "kind": np.array([place["kind"] for place in rows], np.uint8),
        "country": np.array([number_of[place["countrycode"]] for place in rows], np.int16),
        "region": np.array([region_number[place["region"]] for place in rows], np.int16),
        "continent": np.array(
            [
                continents.index(continent_of(p, country_rows[number_of[p["countrycode"]]]))
                for p in rows
            ],
            np.uint8,
        ),
        "parent": np.array([place.get("parent", n) for n, place in enumerate(rows)], np.int32),
        "population": np.array([place["population"] for place in rows], np.int32),
        "fame": np.array([place.get("fame", 0) for place in rows], np.uint8),
        "names": np.frombuffer("\n".join(place["name"] for place in rows).encode(), np.uint8),
    }
    points = to_points(lat, lon)
    grid = places.land_grid(folder, borders, AREA_STEP_KM)
    columns["area_km2"] = attributes.land_areas(
        points,
        columns["country"],
        columns["kind"] != Kind.SIGHT,
        places.points_of(grid),
        np.array([number_of[cell["countrycode"]] for cell in grid]),
        AREA_STEP_KM,
    )
    columns |= attributes.photo_counts(points, photos) | attributes.terrain(folder, lat, lon)

    FOLDER.mkdir(exist_ok=True)
    np.savez(FOLDER / "places.npz", **columns)  # Inflating it would slow every run.
    tables = {"countries": country_rows, "groups": groups, "regions": region_rows}
    other_country_names = [country.pop("other_names") for country in country_rows]
    digest = hashlib.sha256(json.dumps(tables).encode())
    for column in columns.values():
        digest.update(column.tobytes())
    write_json("areas.json", {"id": digest.hexdigest()[:16], "continents": continents} | tables)
    write_json("borders.json", [(b["code"], rings_of(b["shape"])) for b in borders])

    spellings = regions.other_names(folder, settlements)
    index: dict[str, list[str]] = defaultdict(list)
    for number, group in enumerate(groups):
        add_names(index, "g", number, group["names"], [])
    for number, (country, more) in enumerate(zip(country_rows, other_country_names, strict=True)):
        names = [country["code"], country["iso3"], country["name"], *country["aliases"]]
        add_names(index, "c", number, names, more)
    for number, region in enumerate(region_rows):
        more = sorted(spellings[region])
        short = [REGION_WORDS.sub("", fold(name)) for name in [region[1], *more]]
        add_names(index, "r", number, [region[1]], more + short)
    for number, place in enumerate(rows):
        if place["kind"] != Kind.RURAL:
            large = place["population"] >= ALIASES_FROM_PEOPLE
            more = place["alternatenames"] if large else []
            # GeoNames mixes in airport codes and machine transliterations.
            more = [name for name in more if not name.isupper() and not name[:1].islower()]
            add_names(index, "p", number, [place["name"]], more)
    lines = "".join(f"\n{name}\t{' '.join(entries)}" for name, entries in sorted(index.items()))
    (FOLDER / "names.txt.gz").write_bytes(gzip.compress(f"{lines}\n".encode(), mtime=0))
    print({kind.name: int(np.sum(columns["kind"] == kind)) for kind in Kind}, len(region_rows))


def continent_of(place: Record, country: Record) -> str:
    """The country's continent, but Russia and Turkey are divided."""
    lat, lon = place["latitude"], place["longitude"]
    if country["code"] == "RU" and not 0 < lon < 60:
        return "Asia"
    if country["code"] == "TR" and lon < 29.02 and lat > (40.9 if lon > 27.3 else 40.45):
        return "Europe"
    return str(country["continent"])


def add_names(
    index: dict[str, list[str]], kind: str, number: int, own: list[str], others: list[str]
) -> None:
    """An entry is its kind's letter and its number; the letter is a capital for an own name."""
    entries = dict.fromkeys(map(fold, others), kind) | dict.fromkeys(map(fold, own), kind.upper())
    for name, letter in entries.items():
        if name:
            index[name].append(f"{letter}{number}")


def rings_of(shape: Any) -> list[Any]:
    rings = shapely.get_rings(shapely.get_parts(shape))
    return [shapely.get_coordinates(ring).round(4).tolist() for ring in rings]


def write_json(name: str, value: object) -> None:
    (FOLDER / name).write_text(
        json.dumps(value, ensure_ascii=False, separators=(",", ":")), "utf-8"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
