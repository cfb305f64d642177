"""What a page's map draws: outlines, the belief, the priors and names to find one's way by."""

import gzip
import json
from typing import Any

import numpy as np

from geoclue.answers.answer import Pin
from geoclue.arrays import Floats, Ints, largest, totals
from geoclue.atlas.geometry import to_points
from geoclue.atlas.places import FOLDER, Atlas, Kind, load_atlas
from geoclue.inference.belief import Belief
from geoclue.inference.knowledge import Knowledge

OUTLINES = FOLDER / "outlines.json.gz"
UNITS_A_DEGREE = 100
_FURTHEST_LATITUDE = 84
_PRIOR_GRID = 220
_KM_A_DEGREE = 111


def project(lat: Floats, lon: Floats) -> tuple[Floats, Floats]:
    """Mercator, in degrees of longitude with y downwards. map.js does the same."""
    north = np.radians(np.clip(lat, -_FURTHEST_LATITUDE, _FURTHEST_LATITUDE))
    return lon, -np.degrees(np.arcsinh(np.tan(north)))


def outlines() -> dict[str, str]:
    paths: dict[str, str] = json.loads(gzip.decompress(OUTLINES.read_bytes()))
    return paths


def clustered(lat: Floats, lon: Floats, weights: Floats, km: float, most: int) -> list[list[float]]:
    """Latitude, longitude and weight of the heaviest cells of about this size."""
    points = to_points(lat, lon)
    cells = _cells(points, km)
    weight = totals(cells, weights)
    chosen = largest(weight, most)
    x, y, z = (totals(cells, weights * axis)[chosen] for axis in points.T)
    centres = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).round(3)
    rows: list[list[float]] = np.vstack([centres, weight[chosen].round(5)]).T.tolist()
    return rows


def belief_dots(belief: Belief, pin: Pin, most: int) -> list[list[float]]:
    held = np.flatnonzero(belief.probabilities > 1e-6)
    km = float(np.clip(pin.radius_km / 10, 2, 350))
    dots = clustered(
        belief.atlas.lat[held], belief.atlas.lon[held], belief.probabilities[held], km, most
    )
    return [dot for dot in dots if dot[2] >= 2e-4]


def towns(around: Pin | None, most: int) -> list[tuple[str, float, float]]:
    """The largest first: those around a pin, or the world's."""
    atlas = load_atlas()
    size = np.where(atlas.parent == np.arange(len(atlas)), atlas.population, 0).astype(float)
    size *= atlas.kind == Kind.TOWN
    if around:
        size *= atlas.km_from(around.lat, around.lon) < max(2 * around.radius_km, 150)
    chosen = largest(size, most)
    return [
        (atlas.names[n], round(float(atlas.lat[n]), 3), round(float(atlas.lon[n]), 3))
        for n in chosen[size[chosen] > 0]
    ]


def prior_path(knowledge: Knowledge) -> str:
    """An SVG path over the ground whose nearest place the priors favour."""
    atlas, favoured = knowledge.atlas, knowledge.favoured
    if favoured.all():
        return ""
    lon, lat = _span(atlas, np.flatnonzero(favoured))
    middles = np.meshgrid((lon[1:] + lon[:-1]) / 2, (lat[1:] + lat[:-1]) / 2)
    grid = to_points(middles[1], middles[0]).astype(np.float32)
    in_span = ((atlas.lon - lon[0]) % 360 <= lon[-1] - lon[0]) & (atlas.lat >= lat[0])
    near = np.flatnonzero(in_span & (atlas.lat <= lat[-1]))
    cell_km = _KM_A_DEGREE * max(lon[1] - lon[0], lat[1] - lat[0])
    near = near[np.unique(_cells(atlas.points[near], cell_km), return_index=True)[1]]
    points = atlas.points[near].astype(np.float32)
    xs, ys = (np.round(axis * UNITS_A_DEGREE, 1) for axis in project(lat, lon))
    strips = []
    for row, spots in enumerate(grid):
        closeness = spots @ points.T
        is_near = closeness.max(axis=1) > np.cos(np.radians(1.5 + cell_km / _KM_A_DEGREE))
        inside = favoured[near[closeness.argmax(axis=1)]] & is_near
        for start, end in np.flatnonzero(np.diff(inside, prepend=0, append=0)).reshape(-1, 2):
            strips.append(f"M{xs[start]:g} {ys[row]:g}H{xs[end]:g}V{ys[row + 1]:g}H{xs[start]:g}z")
    return "".join(strips)


def _span(atlas: Atlas, places: Ints) -> tuple[Floats, Floats]:
    """A grid's edges around these places. Its longitudes may run on past 180."""
    lon = np.sort(atlas.lon[places].astype(float))
    gaps = np.diff(lon, append=lon[0] + 360)
    west, width = lon[(gaps.argmax() + 1) % len(lon)], 360 - gaps.max()
    across = np.linspace(west - 2, west + min(width + 2, 358), _PRIOR_GRID)
    south, north = float(atlas.lat[places].min()), float(atlas.lat[places].max())
    return across, np.linspace(max(south - 1.5, -90), min(north + 1.5, 90), _PRIOR_GRID)


def _cells(points: Any, km: float) -> Ints:
    steps = np.floor(points * (6371 / km)).astype(np.int64)
    cells: Ints = np.unique(steps @ [1, 1 << 20, 1 << 40], return_inverse=True)[1]
    return cells
