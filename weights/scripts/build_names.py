"""Build the atlas's lists of villages, natural areas and time zones: `build_names.py SOURCES`.

They are kept apart from the atlas, so that changing them leaves every calibration valid.
"""

import gzip
import json
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import shapely
from atlas_parts import sources
from atlas_parts.sources import Record
from scipy.spatial import cKDTree

from geoclue import fold, load_atlas
from geoclue.atlas import gazetteer
from geoclue.atlas.beyond import codes_in
from geoclue.atlas.geometry import to_points
from geoclue.atlas.places import FOLDER

# In degrees. Natural Earth's outlines are rough, and would leave out towns on the coast.
MARGIN, DETAIL = 0.15, 0.08
KIND_OF_FEATURE = re.compile(r" (Islands?|Mountains|Range|Desert|Peninsula|Plateau|basin)$")


def villages(settlements: list[Record], english: set[str]) -> Iterator[list[object]]:
    atlas = load_atlas()
    region_of = dict(zip(atlas.id.tolist(), atlas.region.tolist(), strict=True))
    votes = defaultdict[tuple[str, str], Counter[int]](Counter)
    for one in settlements:
        if one["geonameid"] in region_of:
            votes[one["countrycode"], one["admin1code"]][region_of[one["geonameid"]]] += 1
    for one in settlements:
        if one["geonameid"] not in region_of and (key := fold(one["name"])):
            lat, lon, country = one["latitude"], one["longitude"], one["countrycode"]
            own = votes[country, one["admin1code"]]
            region = (
                own.most_common(1)[0][0] if own else atlas.region[atlas.nearest(lat, lon, country)]
            )
            shown = one["name"] * (one["name"] != key.title())
            people = round(math.log2(max(one["population"], 500)))
            yield [key, shown, round(lat, 2), round(lon, 2), region, people, "w" * (key in english)]


def features(folder: Path, english: set[str]) -> Iterator[list[object]]:
    atlas, parts = load_atlas(), defaultdict(list)
    for row, shape in zip(*sources.natural_earth(folder, "geography_regions_polys"), strict=True):
        if row["FEATURECLA"] != "Continent":
            parts[row["NAME_EN"] or row["NAME"], row["WIKIDATAID"]].append((row, shape))
    for (shown, _), own in parts.items():
        shape = shapely.union_all([one.buffer(MARGIN) for _, one in own]).simplify(DETAIL)
        if (inside := shapely.contains_xy(shape, atlas.lon, atlas.lat)).any():
            # A country that only the margin reaches is no part of it.
            core = inside & shapely.contains_xy(shape.buffer(-2 * MARGIN), atlas.lon, atlas.lat)
            whole = np.isin(atlas.country, atlas.country[~inside], invert=True)
            countries = " ".join(codes_in(core | whole if core.sum() > 9 else inside))
            rings = shapely.get_rings(shapely.get_parts(shape))
            outline = [shapely.get_coordinates(ring).round(2).tolist() for ring in rings]
            row = own[0][0]
            names = [
                shown,
                row["NAME"],
                row["NAMEALT"],
                *(row[f"NAME_{one}"] for one in ("DE", "ES", "FR", "IT")),
            ]
            keys = {fold(name) for name in (*names, KIND_OF_FEATURE.sub("", shown))}
            for key in keys - (english - {fold(shown)}) - {""}:
                yield [key, shown, countries, json.dumps(outline, separators=(",", ":"))]


def write_time_zones(settlements: list[Record]) -> None:
    """Each place takes that of the nearest settlement in its country."""
    atlas, by_country = load_atlas(), defaultdict(list)
    for one in settlements:
        by_country[one["countrycode"]].append(one)
    zones = np.empty(len(atlas), object)
    for country in atlas.countries:
        own, inside = by_country[country.code] or settlements, atlas.in_countries([country.code])
        tree = cKDTree(
            to_points(*np.transpose([(one["latitude"], one["longitude"]) for one in own]))
        )
        zones[inside] = [own[number]["timezone"] for number in tree.query(atlas.points[inside])[1]]
    names, numbers = np.unique(zones.astype("S"), return_inverse=True)
    np.savez_compressed(FOLDER / "time_zones.npz", names=names, numbers=numbers.astype(np.uint16))


def write(path: Path, rows: Iterable[list[object]]) -> None:
    # The sort is stable, so that namesakes stay in their order.
    lines = ["\t".join(map(str, row)) for row in sorted(rows, key=lambda row: str(row[0]))]
    path.write_bytes(gzip.compress(("\n" + "\n".join(lines) + "\n").encode(), mtime=0))
    print(f"{path.name}: {len(lines):,} names")


def main(folder: Path) -> None:
    english = sources.english_words()
    settlements = [
        p for p in sources.settlements() if p["countrycode"] in load_atlas().country_number
    ]
    write(gazetteer.VILLAGES, villages(settlements, english))
    write(gazetteer.FEATURES, features(folder, english))
    write_time_zones(settlements)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
