"""The polygons of a GeoJSON file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from geoclue import (
    DataError,
    Floats,
    Mask,
    Prior,
    PriorContext,
    PriorError,
    inside_rings,
    read_text,
)
from geoclue_priors.weighing import area_around

Polygon = list[Floats]
"""Rings of (lon, lat): the outline, then any holes."""


def read(value: str, context: PriorContext) -> Prior:
    path, atlas = Path(value).expanduser(), context.atlas
    try:
        polygons = list(_polygons(json.loads(read_text(path))))
    except DataError as error:
        raise PriorError(str(error)) from error
    except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
        raise PriorError(f"{path} is not valid GeoJSON: {error}.") from error
    if not polygons:
        raise PriorError(f"{path} holds no polygon. For a point, use near:LAT,LON,RADIUS.")
    corners = np.concatenate([ring for polygon in polygons for ring in polygon])
    if not (np.abs(corners) <= (540, 90)).all():
        raise PriorError(
            f"{path} is out of range: GeoJSON has longitude, then latitude, in degrees."
        )
    inside = np.any([_inside(polygon, atlas.lat, atlas.lon) for polygon in polygons], axis=0)
    spot = _spot_inside(polygons[0], path)
    count = f"{len(polygons)} polygons" if len(polygons) > 1 else "the polygon"
    understood = f"{count} in {path.name}, around latitude {spot[0]:.1f}, longitude {spot[1]:.1f}"
    return area_around(atlas, inside, spot, understood)


def _polygons(item: Any) -> Iterator[Polygon]:
    if item is None:
        return
    kind = item["type"]
    if kind in ("Polygon", "MultiPolygon"):
        for rings in [item["coordinates"]] if kind == "Polygon" else item["coordinates"]:
            if rings:
                yield [_ring(ring) for ring in rings]
    for part in [item.get("geometry"), *item.get("features", ()), *item.get("geometries", ())]:
        yield from _polygons(part)


def _ring(positions: Any) -> Floats:
    ring = np.array([position[:2] for position in positions], float)
    # A step from 179 to -179 crosses the 180th meridian; it does not go round the world.
    steps = np.abs(np.diff(ring[:, 0]))
    if ((steps > 180) & (steps < 360)).any() and np.abs(ring[:, 0]).min() > 90:
        ring[:, 0] %= 360
    return ring


def _inside(polygon: Polygon, lat: Floats, lon: Floats) -> Mask:
    """Map editors let longitudes run on past 180."""
    inside: Mask = np.any([inside_rings(polygon, lat, lon + t) for t in (-360, 0, 360)], axis=0)
    return inside


def _spot_inside(polygon: Polygon, path: Path) -> tuple[float, float]:
    """The middle of the widest stretch that a line through the polygon has inside it."""
    south, north = polygon[0][:, 1].min(), polygon[0][:, 1].max()
    lat = (south + north) / 2 + 1e-9
    crossings = []
    for ring in polygon:
        for (x0, y0), (x1, y1) in zip(ring, np.roll(ring, 1, axis=0), strict=True):
            if (y0 > lat) != (y1 > lat):
                crossings.append(x0 + (lat - y0) * (x1 - x0) / (y1 - y0))
    if not crossings:
        raise PriorError(f"The first polygon of {path} has no area.")
    west, east = max(np.sort(crossings).reshape(-1, 2), key=lambda ends: float(ends[1] - ends[0]))
    return float(lat), float(((west + east) / 2 + 180) % 360 - 180)
