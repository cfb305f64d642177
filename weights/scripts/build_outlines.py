"""Build the map that reports draw, from fetch_sources.sh's folder: `build_outlines.py SOURCES`."""

import gzip
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from atlas_parts import sources

from geoclue.atlas.borders import countries_at
from geoclue.reports.maps import OUTLINES, UNITS_A_DEGREE, project

TOLERANCE, LEAST_AREA = 0.03, {"land": 0.001, "lakes": 0.1}  # In degrees and square degrees.


def path_of(lines: list[Any], end: str) -> str:
    """An SVG path of small whole steps."""
    parts = []
    for line in lines:
        lon, lat = shapely.get_coordinates(line).T
        points = np.round(np.stack(project(lat, lon), axis=1) * UNITS_A_DEGREE).astype(int)
        steps = " ".join(f"{x} {y}" for x, y in np.diff(points, axis=0) if x or y)
        if steps:
            parts.append(f"M{points[0, 0]} {points[0, 1]}l{steps}{end}".replace(" -", "-"))
    return "".join(parts)


def divides(line: Any) -> bool:
    """Natural Earth draws some borders that the atlas does not, such as around Crimea."""
    middles = shapely.line_interpolate_point(line, [0.25, 0.5, 0.75], normalized=True)
    around = shapely.get_coordinates(shapely.buffer(middles, 0.1, quad_segs=2))
    return len(set(countries_at(around[:, 1], around[:, 0]))) > 1


def main(folder: Path) -> None:
    paths = {}
    for layer, least in LEAST_AREA.items():
        parts = shapely.get_parts(sources.natural_earth(folder, layer)[1])
        kept = shapely.simplify(parts[shapely.area(parts) >= least], TOLERANCE)
        paths[layer] = path_of(list(shapely.get_rings(kept)), "z")
    lines = shapely.get_parts(sources.natural_earth(folder, "admin_0_boundary_lines_land")[1])
    paths["borders"] = path_of([*shapely.simplify([*filter(divides, lines)], TOLERANCE)], "")
    OUTLINES.write_bytes(gzip.compress(json.dumps(paths).encode(), mtime=0))
    print({name: len(path) for name, path in paths.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
