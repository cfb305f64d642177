"""What a page's map draws: the belief, the priors, claims, and names to find one's way by."""

from functools import cache
from typing import Any

import numpy as np

import geoclue_weights
from geoclue.answers.answer import Answer, Verification
from geoclue.arrays import Floats, Ints, largest, totals
from geoclue.atlas.geometry import to_points
from geoclue.atlas.places import Atlas, Kind, load_atlas
from geoclue.inference.belief import Belief
from geoclue.inference.knowledge import Knowledge
from geoclue.reports import words

FOLDER = geoclue_weights.FOLDER / "map"
UNITS_A_DEGREE = 50
_FURTHEST_LATITUDE = 85
_PRIOR_GRID = 220
_KM_A_DEGREE = 111


def project(lat: Floats, lon: Floats) -> tuple[Floats, Floats]:
    """Mercator, in degrees of longitude with y downwards. The map is stored so."""
    north = np.radians(np.clip(lat, -_FURTHEST_LATITUDE, _FURTHEST_LATITUDE))
    return lon, -np.degrees(np.arcsinh(np.tan(north)))


def drawn(answer: Answer, belief: Belief, most_dots: int, most_towns: int) -> dict[str, Any]:
    """What map.js needs for one answer. A mark's key is that of its row in the rankings."""
    atlas, pin = belief.atlas, answer.pin
    claims = answer.claims if isinstance(answer, Verification) else []
    marks = [
        [f"place:{number}", one.name, one.lat, one.lon, one.probability]
        for number, one in enumerate(answer.places)
    ]
    for number, region in enumerate(answer.regions):
        inside = atlas.region == _region_numbers()[region.country, region.name]
        best = _position(atlas, int(np.where(inside, belief.probabilities, -1).argmax()))
        marks.append([f"region:{number}", region.name, *best, region.probability])
    around = [(pin.lat, pin.lon, max(2 * pin.radius_km, 150), most_towns)]
    spots: list[Any] = [pin, *(one.spot for one in claims), *answer.places[1:5]]
    around += [(spot.lat, spot.lon, 120, most_towns // 6) for spot in spots]
    return {
        "pin": vars(pin),
        "calibrated": answer.calibrated,
        "countries": {
            atlas.countries[number].code: round(float(belief.by_country[number]), 4)
            for number in largest(belief.by_country, most_dots // 4)
            if belief.by_country[number] > 1e-3
        },
        "marks": marks if answer.informative else [],
        "claims": [{"name": words.claimed(one).name, **vars(one.spot)} for one in claims],
        "dots": _belief_dots(belief, pin.radius_km, most_dots),
        "towns": list(dict.fromkeys(town for one in around if most_towns for town in towns(*one))),
        "own": words.rounded_position(answer.metadata),
    }


def clustered(lat: Floats, lon: Floats, weights: Floats, km: float, most: int) -> list[list[Any]]:
    """The heaviest cells of about this size: latitude, longitude, weight and heaviest member."""
    points = to_points(lat, lon)
    cells, order = _cells(points, km), np.argsort(weights)
    weight = totals(cells, weights)
    chosen, heaviest = largest(weight, most), np.zeros(len(weight), int)
    heaviest[cells[order]] = order
    x, y, z = (totals(cells, weights * axis)[chosen] for axis in points.T)
    centres = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).round(3)
    rows = np.vstack([centres, weight[chosen].round(5)]).T.tolist()
    return [[*row, member] for row, member in zip(rows, heaviest[chosen].tolist(), strict=True)]


def towns(lat: float, lon: float, km: float, most: int) -> list[tuple[str, float, float]]:
    """The largest first."""
    atlas, by_size = load_atlas(), _towns_by_size()
    near = by_size[(atlas.points @ to_points(lat, lon))[by_size] > np.cos(min(km / 6371, np.pi))]
    return [(atlas.names[n], *_position(atlas, n)) for n in near[:most]]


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
    points, reach = atlas.points[near].astype(np.float32), 1.5 + cell_km / _KM_A_DEGREE
    xs, ys = (np.round(axis * UNITS_A_DEGREE, 1) for axis in project(lat, lon))
    strips = []
    for row, spots in enumerate(grid):
        band = np.abs(atlas.lat[near] - middles[1][row, 0]) <= reach
        if not band.any():
            continue
        closeness = spots @ points[band].T
        is_near = closeness.max(axis=1) > np.cos(np.radians(reach))
        inside = favoured[near[band][closeness.argmax(axis=1)]] & is_near
        for start, end in np.flatnonzero(np.diff(inside, prepend=0, append=0)).reshape(-1, 2):
            strips.append(f"M{xs[start]:g} {ys[row]:g}H{xs[end]:g}V{ys[row + 1]:g}H{xs[start]:g}z")
    return "".join(strips)


def _belief_dots(belief: Belief, radius_km: float, most: int) -> list[list[Any]]:
    atlas, held = belief.atlas, np.flatnonzero(belief.probabilities > 1e-6)
    km = float(np.clip(radius_km / 10, 2, 350))
    dots = clustered(atlas.lat[held], atlas.lon[held], belief.probabilities[held], km, most)
    return [[*dot[:3], atlas.names[held[dot[3]]]] for dot in dots if dot[2] >= 2e-4]


def _position(atlas: Atlas, place: int) -> tuple[float, float]:
    return round(float(atlas.lat[place]), 3), round(float(atlas.lon[place]), 3)


@cache
def _region_numbers() -> dict[tuple[str, str], int]:
    atlas = load_atlas()
    return {
        (one.country, one.name or atlas.country_by_code(one.country).name): number
        for number, one in enumerate(atlas.regions)
    }


@cache
def _towns_by_size() -> Ints:
    atlas = load_atlas()
    own = np.flatnonzero((atlas.kind == Kind.TOWN) & (atlas.parent == np.arange(len(atlas))))
    return own[np.argsort(-atlas.population[own].astype(float), kind="stable")]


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
