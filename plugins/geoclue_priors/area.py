"""Typed corners, or a GeoJSON file's polygons. Edges are straight in longitude (RFC 7946)."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from geoclue import Atlas, DataError, Floats, Mask, Prior, PriorContext, PriorError, read_text
from geoclue_priors import place
from geoclue_priors.weighing import area_around

MOST_MEGABYTES, MOST_POINTS, MOST_POLYGONS = 200, 3_000_000, 200_000
_DEEPEST = 20
_CORNER = r"(-?\d+(?:\.\d+)?),\s*(-?\d+(?:\.\d+)?)"


def read(value: str, context: PriorContext) -> Prior:
    if re.fullmatch(rf"{_CORNER}(?:[\s;]+{_CORNER})*", value):
        return _between(np.array(re.findall(_CORNER, value), float), context.atlas)
    if (path := Path(value).expanduser()).suffix.lower() in (".txt", ".csv"):
        return place.read(value, context)  # A list of places.
    polygons = _read_polygons(path)
    if not (has_area := shapely.area(shapely.envelope(polygons)) > 0).any():
        raise PriorError(f"{path} holds no polygon. For a point, use near:LAT,LON,RADIUS.")
    polygons = polygons[has_area]
    west, _, east, _ = shapely.total_bounds(polygons)
    point = shapely.point_on_surface(polygons[shapely.area(polygons).argmax()])
    spot = point.y, (point.x + 180) % 360 - 180
    count = f"{len(polygons):,} polygons" if len(polygons) > 1 else "the polygon"
    understood = f"{count} in {path.name}, around latitude {spot[0]:.1f}, longitude {spot[1]:.1f}"
    if len(polygons) == 1 and east - west > 180:
        understood += f", and {east - west:.0f}° wide"
    return area_around(context.atlas, _inside(polygons, context.atlas), spot, understood)


def _between(corners: Floats, atlas: Atlas) -> Prior:
    """Each edge takes the shorter way round the world."""
    if len(corners) < 3 or (np.abs(corners) > (90, 540)).any():
        raise PriorError("An area needs three corners or more, each as LATITUDE,LONGITUDE.")
    lon = np.unwrap(corners[:, 1], period=360)
    shape = shapely.make_valid(
        shapely.Polygon(np.c_[lon - 360 * round(lon[0] / 360), corners[:, 0]])
    )
    if not shape.area:
        raise PriorError("Those corners lie on one line, and enclose nothing.")
    point = shapely.point_on_surface(shape)
    spot = point.y, (point.x + 180) % 360 - 180
    understood = f"an area with {len(corners)} corners, around {spot[0]:.1f}, {spot[1]:.1f}"
    return area_around(atlas, _inside(np.array([shape]), atlas), spot, understood)


def _read_polygons(path: Path) -> Any:
    def too_large(limit: str) -> PriorError:
        return PriorError(f"{path} is over the limit of {limit}; simplify it.")

    try:
        if path.is_file() and path.stat().st_size > MOST_MEGABYTES * 10**6:
            raise too_large(f"{MOST_MEGABYTES} MB")
        text = read_text(path)
        if text.count("[") + text.count("{") > MOST_POINTS:  # Parsed, each takes 150 bytes.
            raise too_large(f"{MOST_POINTS:,} points")
        found = list(_polygons(json.loads(text), _DEEPEST))
        if len(found) > MOST_POLYGONS:
            raise too_large(f"{MOST_POLYGONS:,} polygons")
        return np.array([_polygon(rings, path) for rings in found], object)
    except DataError as error:
        raise PriorError(str(error)) from error
    except RecursionError as error:
        raise PriorError(f"{path} is nested more than {_DEEPEST} levels deep.") from error
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise PriorError(f"{path} is not valid GeoJSON: {error}.") from error


def _polygons(item: Any, depth_left: int) -> Iterator[Any]:
    """Each as a list of rings: the outline, then any holes."""
    if item is None:
        return
    if not depth_left:
        raise RecursionError
    if (kind := item["type"]) in ("Polygon", "MultiPolygon"):
        yield from filter(None, [item["coordinates"]] if kind == "Polygon" else item["coordinates"])
    for part in [item.get("geometry"), *item.get("features", ()), *item.get("geometries", ())]:
        yield from _polygons(part, depth_left - 1)


def _polygon(rings: Any, path: Path) -> Any:
    outline, *holes = (np.array([position[:2] for position in ring], float) for ring in rings)
    if not all((np.abs(ring) <= (540, 90)).all() for ring in (outline, *holes)):
        raise PriorError(
            f"{path} is out of range: GeoJSON has longitude, then latitude, in degrees."
        )
    if _only_fits_across_180(outline):
        raise PriorError(
            f"A polygon in {path} seems to cross the 180th meridian, but in GeoJSON an edge from "
            "179 to -179 goes round the world. Cut it in two there, or write -179 as 181."
        )
    return shapely.Polygon(outline, holes)


def _only_fits_across_180(ring: Floats) -> bool:
    """Whether the ring crosses itself as it is written, and would not if it wrapped round."""
    if np.abs(np.diff(ring[:, 0])).max(initial=0) <= 180 or shapely.LinearRing(ring).is_simple:
        return False
    return bool(shapely.LinearRing(np.c_[ring[:, 0] % 360, ring[:, 1]]).is_simple)


def _inside(polygons: Any, atlas: Atlas) -> Mask:
    # Map editors let longitudes run on past 180, so each place stands there three times.
    order = np.argsort(atlas.lon)
    lon = np.concatenate([atlas.lon[order].astype(float) + turn for turn in (-360, 0, 360)])
    places, inside = np.tile(order, 3), np.zeros(len(atlas), bool)
    for polygon, (west, south, east, north) in zip(polygons, shapely.bounds(polygons), strict=True):
        strip = slice(np.searchsorted(lon, west), np.searchsorted(lon, east, "right"))
        own, lat = places[strip], atlas.lat[places[strip]]
        if (open_ := (lat >= south) & (lat <= north) & ~inside[own]).any():
            shapely.prepare(polygon)
            inside[own[open_][shapely.intersects_xy(polygon, lon[strip][open_], lat[open_])]] = True
            shapely.destroy_prepared(polygon)
    return inside
