"""Drop the sights that do not check out: `check_sights.py PLACE_LISTS SOURCES`.

A sight stays if it lies in its country, no list puts its name only far away in that country, and
something confirms it: a list has the name at that spot, or the town it names is close by.
"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import shapely
from atlas_parts import places, sources

from geoclue.arrays import Floats
from geoclue.atlas.geometry import km_between, to_points
from geoclue.atlas.spelling import fold

SAME_SPOT_KM = 40  # Parks, islands and ranges have no one position.
ELSEWHERE_KM = 150
NEAR_TOWN_KM = 60


def read(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def key(name: str) -> str:
    return fold(name.split(",")[0].split(" (")[0]).removesuffix(" national park")


def main(lists: Path, folder: Path) -> None:
    listed, towns = defaultdict(list), defaultdict(list)
    for row in read(lists / "wikipedia-sights.csv") + read(lists / "wikivoyage-destinations.csv"):
        listed[key(row.get("title") or row["name"])].append((float(row["lat"]), float(row["lon"])))
    settlements = sources.settlements()
    sizeable = places.points_of([town for town in settlements if town["population"] >= 5000])
    for town in settlements:
        for name in {town["name"], *town["alternatenames"]}:
            towns[fold(name)].append((town["latitude"], town["longitude"]))
    shapes = defaultdict(list)
    for border in sources.borders(folder):
        shapes[border["code"]].append(border["shape"])

    def verdict(sight: dict[str, str]) -> str:
        spot = float(sight["lat"]), float(sight["lon"])

        def in_country(lat: float, lon: float) -> bool:  # Peaks and falls stand on borders.
            return any(shapely.dwithin(shapes[sight["country"]], shapely.Point(lon, lat), 0.03))

        def nearest(spots: list[tuple[float, float]]) -> float:
            others: Floats = to_points(*np.reshape(spots, (-1, 2)).T)
            return float(km_between(others, to_points(*spot)).min(initial=np.inf))

        if not in_country(*spot):
            return "dropped: outside its country"
        namesakes = listed[key(sight["name"])]
        if nearest(namesakes) <= SAME_SPOT_KM:
            return "kept: listed at that spot"
        town_km = min(nearest(towns[fold(sight[column])]) for column in ("near", "name"))
        if (
            ELSEWHERE_KM < nearest([at for at in namesakes if in_country(*at)]) < np.inf
            and town_km > 10
        ):
            return "dropped: listed elsewhere"
        # In empty country, the nearest town worth naming is itself far away.
        reach = max(NEAR_TOWN_KM, 2 * float(km_between(sizeable, to_points(*spot)).min()))
        return "kept: beside its town" if town_km <= reach else "dropped: unconfirmed"

    path = sources.OWN_SOURCES / "sights.csv"
    sights = read(path)
    verdicts = [verdict(sight) for sight in sights]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(sights[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(s for s, v in zip(sights, verdicts, strict=True) if v.startswith("kept"))
    print(dict(Counter(verdicts)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
