"""Distances on a sphere, and points in polygons."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from geoclue.arrays import Floats, Mask

EARTH_RADIUS_KM = 6371.0


def to_points(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Unit vectors from the Earth's centre, on which the 180th meridian is no special case."""
    north, east = np.radians(np.asarray(lat, np.float64)), np.radians(np.asarray(lon, np.float64))
    flat = np.cos(north)
    return np.stack([flat * np.cos(east), flat * np.sin(east), np.sin(north)], axis=-1)


def km_between(points: Floats, others: Floats) -> Floats:
    """Great-circle distance from each of `points` to each of `others`."""
    distances: Floats = EARTH_RADIUS_KM * np.arccos(np.clip(points @ others.T, -1, 1))
    return distances


def inside_rings(rings: Sequence[Floats], lat: Floats, lon: Floats) -> Mask:
    """Which points an odd number of (lon, lat) rings enclose, so that holes stay out."""
    inside = np.zeros(len(lat), bool)
    for ring in rings:
        (west, south), (east, north) = ring.min(axis=0), ring.max(axis=0)
        near = np.flatnonzero((lon >= west) & (lon <= east) & (lat >= south) & (lat <= north))
        if not len(near):
            continue
        (x0, y0), (x1, y1) = ring.T, np.roll(ring, 1, axis=0).T
        slope = (x1 - x0) / np.where(y1 == y0, 1, y1 - y0)
        for part in np.array_split(near, 1 + len(near) * len(ring) // 2_000_000):
            y, x = lat[part, None], lon[part, None]
            crossings = ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * slope)
            inside[part] ^= crossings.sum(axis=1) % 2 == 1
    return inside
