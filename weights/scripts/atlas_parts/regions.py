"""First-level regions: GeoNames' own, extended to the land between settlements by Natural Earth."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from atlas_parts import sources
from atlas_parts.places import points_of
from atlas_parts.sources import Record, km
from geoclue.atlas.places import Kind

Region = tuple[str, str]  # The country's code and the region's name, which is empty for none.
_NAMED_AFTER_WITHIN_KM = 60
_SPELLINGS = ("name", "name_en", "gn_name", "name_de", "name_es", "name_fr", "name_ru", "name_uk")


def name_regions(folder: Path, settlements: list[Record]) -> None:
    """Give each settlement its `region`, and the Natural Earth `polygon` that it lies in."""
    states = sources.state_names(folder)
    records = _place_in_polygons(folder, settlements)
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for place in settlements:
        if name := states.get((place["latitude"], place["longitude"])):
            votes[place["countrycode"], place["admin1code"]][name] += 1
    corrected = sources.own_names()["regions"]
    fallback = {record["gn_a1_code"]: record["name"] for record in records}
    for place in settlements:
        country, code = place["countrycode"], place["admin1code"]
        if code not in ("", "00") and (names := votes[country, code]):
            name = names.most_common(1)[0][0]
        else:
            name = fallback.get(f"{country}.{code}")
        if name:
            place["region"] = (country, corrected.get(f"{country} {name}", name))
    lacking = [place for place in settlements if "region" not in place]
    adopt_nearest(folder, lacking, [place for place in settlements if "region" in place])


def adopt_nearest(folder: Path, places: list[Record], settlements: list[Record]) -> None:
    """Give places the region of the nearest settlement in their polygon, or else their country."""
    _place_in_polygons(folder, places)
    pools = defaultdict(list)
    for settlement in settlements:
        pools[settlement["countrycode"], None].append(settlement)
        if settlement["polygon"] >= 0:
            pools[settlement["countrycode"], settlement["polygon"]].append(settlement)
    trees = {}
    for place in places:
        key = (place["countrycode"], place["polygon"])
        key = key if key in pools else (key[0], None)
        if key not in pools:
            place["region"] = (key[0], "")
            place.setdefault("name", "")
            continue
        if key not in trees:
            trees[key] = KDTree(points_of(pools[key]))
        chord, index = trees[key].query(points_of([place])[0])
        place["region"] = pools[key][index]["region"]
        if place.get("kind") is Kind.RURAL:
            close = km(chord) <= _NAMED_AFTER_WITHIN_KM
            place["name"] = f"near {pools[key][index]['name']}" if close else ""


def other_names(folder: Path, settlements: list[Record]) -> dict[Region, set[str]]:
    """Natural Earth's spellings, for the polygons that hold nearly the same settlements."""
    records, _ = sources.natural_earth(folder, "admin_1_states_provinces_lakes")
    in_region = Counter(place["region"] for place in settlements)
    in_polygon = Counter(place["polygon"] for place in settlements)
    in_both = Counter((place["region"], place["polygon"]) for place in settlements)
    names: dict[Region, set[str]] = defaultdict(set)
    for (region, polygon), count in in_both.items():
        if polygon >= 0 and count > 0.6 * max(in_region[region], in_polygon[polygon]):
            names[region] |= {records[polygon][field] for field in _SPELLINGS} - {"", None}
            if region[0] in ("US", "CA", "AU"):  # Where people write "Portland, OR".
                names[region].add(records[polygon]["postal"])
    return names


def _place_in_polygons(folder: Path, places: list[Record]) -> list[Record]:
    records, shapes = sources.natural_earth(folder, "admin_1_states_provinces_lakes")
    lat, lon = np.array([(place["latitude"], place["longitude"]) for place in places], np.float64).T
    for place, polygon in zip(places, sources.first_containing(shapes, lat, lon), strict=True):
        place["polygon"] = polygon
    return records
