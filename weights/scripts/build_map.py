"""Build the map that pages draw, from fetch_sources.sh's folder: `build_map.py SOURCES`."""

import gzip
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from atlas_parts import sources

from geoclue.arrays import Floats, largest
from geoclue.atlas.borders import countries_at
from geoclue.atlas.places import Kind, load_atlas
from geoclue.reports.maps import FOLDER, UNITS_A_DEGREE, project

# In degrees and square degrees. Inland lines may be coarser than coasts, where pins must stay dry.
TOLERANCE, INLAND_TOLERANCE, LEAST_LAND, LEAST_LAKE = 0.03, 0.08, 0.001, 0.1
LEAST_RIVER, TOWNS = 7, 2500


def path_of(lines: Any, end: str = "") -> str:
    """An SVG path of small whole steps."""
    parts = []
    for line in lines:
        lon, lat = shapely.get_coordinates(line).T
        points = np.round(np.stack(project(lat, lon), axis=1) * UNITS_A_DEGREE).astype(int)
        steps = " ".join(f"{x} {y}" for x, y in np.diff(points, axis=0) if x or y)
        if steps:
            parts.append(f"M{points[0, 0]} {points[0, 1]}l{steps}{end}".replace(" -", "-"))
    return "".join(parts)


def by_region(folder: Path) -> dict[int, Any]:
    """Natural Earth's provinces, joined into the atlas's regions, so that both draw one border."""
    atlas, found = load_atlas(), defaultdict(list)
    shapes = shapely.make_valid(sources.natural_earth(folder, "admin_1_states_provinces_lakes")[1])
    holder = np.array(sources.first_containing(list(shapes), atlas.lat, atlas.lon))
    lon, lat = shapely.get_coordinates(shapely.point_on_surface(shapes)).T
    for number, code in enumerate(countries_at(lat, lon)):
        inside = atlas.region[(holder == number) & atlas.in_countries([code])].tolist()
        regions = inside or [int(atlas.region[atlas.nearest(lat[number], lon[number], code)])]
        found[Counter(regions).most_common(1)[0][0]].append(shapes[number])
    return {region: shapely.union_all(own) for region, own in found.items()}


def polygons(shape: Any, least: float) -> Any:
    parts = shapely.get_parts(shapely.get_parts(shape))
    return parts[shapely.area(parts) >= min(least, shapely.area(parts).max())]


def label(name: str, shape: Any) -> list[Any]:
    """With where to write it, and the width of its largest part in degrees."""
    main = max(shapely.get_parts(shapely.get_parts(shape)), key=shapely.area)
    at = shapely.get_point(shapely.maximum_inscribed_circle(main, 0.1), 0)
    return [name, round(at.y, 1), round(at.x, 1), float(f"{main.area**0.5:.1g}")]


def main(folder: Path) -> None:
    atlas, regions, parts = load_atlas(), by_region(folder), defaultdict(list)
    for number, shape in regions.items():
        parts[atlas.regions[number].country].append(shape)
    countries = {code: shapely.union_all(own) for code, own in sorted(parts.items())}
    inland = []
    for code, own in parts.items():
        edges = shapely.union_all(shapely.boundary([p for one in own for p in polygons(one, 0.01)]))
        inner = shapely.difference(
            edges, shapely.union_all(shapely.boundary(polygons(countries[code], 0)))
        )
        lines = shapely.get_parts(shapely.line_merge(inner))
        inland.append(
            path_of(shapely.simplify(lines[shapely.length(lines) > 0.1], INLAND_TOLERANCE))
        )
    lakes = polygons(sources.natural_earth(folder, "lakes")[1], LEAST_LAKE)
    rivers = [
        (int(row["scalerank"]), shapely.simplify(shapely.get_parts(shape), INLAND_TOLERANCE))
        for row, shape in zip(
            *sources.natural_earth(folder, "rivers_lake_centerlines"), strict=True
        )
        if row["scalerank"] <= LEAST_RIVER and row["featurecla"] == "River"
    ]
    is_town = (atlas.kind == Kind.TOWN) & (atlas.parent == np.arange(len(atlas)))
    size: Floats = is_town * atlas.population * (1 + np.log1p(atlas.photos))
    for number in range(len(atlas.countries)):  # Every country's main town, however small.
        size[np.argmax(size * (atlas.country == number))] *= 5

    def outline(shapes: Any) -> str:
        return path_of(shapely.get_rings(shapely.simplify(shapes, TOLERANCE)), "z")

    world = {
        "countries": {
            code: [
                outline(polygons(shape, LEAST_LAND)),
                *label(atlas.country_by_code(code).name, shape),
            ]
            for code, shape in countries.items()
        },
        "inland": list(filter(None, inland)),
        "lakes": outline(lakes),
        "rivers": [
            path_of([line for own, lines in rivers if own == rank for line in lines])
            for rank in range(LEAST_RIVER + 1)
        ],
        "regions": [
            label(name, shape)
            for number, shape in sorted(regions.items(), key=lambda pair: -pair[1].area)
            if (name := atlas.regions[number].name) and shape.area > 0.1
        ],
        "towns": [
            [atlas.names[n], round(float(atlas.lat[n]), 2), round(float(atlas.lon[n]), 2)]
            for n in largest(size, TOWNS)
        ],
    }

    def write(name: str, data: bytes) -> None:
        (FOLDER / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))

    write("world.json", json.dumps(world, separators=(",", ":"), ensure_ascii=False).encode())
    notice = b"/*\n" + (folder / "leaflet/LICENSE").read_bytes() + b"*/\n"
    for name in ("leaflet.js", "leaflet.css"):
        text = (folder / "leaflet/dist" / name).read_bytes().partition(b"//# sourceMappingURL")[0]
        write(name, (notice * name.endswith("js") + text).replace(b"\r", b""))
    print({name: len(gzip.compress(json.dumps(own).encode())) for name, own in world.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
