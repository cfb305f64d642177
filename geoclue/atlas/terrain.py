"""Kinds of terrain that a person can recognise, from the atlas's attributes."""

from collections.abc import Callable

import numpy as np

from geoclue.arrays import Floats, Ints, Mask
from geoclue.atlas.places import Atlas, Kind


def _ramp(values: Floats | Ints, none_at: float, all_at: float) -> Floats:
    """From 0 to 1 between two values, since nobody sees a sharp edge to a coast or a range."""
    return np.clip((values.astype(np.float32) - none_at) / (all_at - none_at), 0, 1)


def _climate(atlas: Atlas, *starts: bytes) -> Floats:
    matches: Mask = np.any([np.strings.startswith(atlas.climate, s) for s in starts], axis=0)
    return matches.astype(np.float32)


def _urban(atlas: Atlas) -> Floats:
    size = _ramp(atlas.population[atlas.parent], 0, 100_000)
    return np.maximum(size, atlas.built_up * np.where(atlas.kind == Kind.RURAL, 0, 0.8))


def _rural(atlas: Atlas) -> Floats:
    # A town also stands for the countryside that is nearer to it than to any other.
    return np.maximum(1 - _urban(atlas), _ramp(atlas.area_km2, 0, 3000))


TERRAINS: dict[str, Callable[[Atlas], Floats]] = {
    "coast": lambda atlas: _ramp(atlas.coast_km, 35, 10),
    "inland": lambda atlas: _ramp(atlas.coast_km, 20, 80),
    "river": lambda atlas: _ramp(atlas.river_km, 20, 5),
    "lake": lambda atlas: _ramp(atlas.lake_km, 25, 8),
    # Half at about the size of Sri Lanka: on a larger island, most places do not feel like one.
    "island": lambda atlas: _ramp(np.log10(atlas.landmass_km2 + 1), 5.5, 4.3),
    "mountains": lambda atlas: _ramp(atlas.relief_m, 400, 900),
    "hills": lambda atlas: _ramp(atlas.relief_m, 80, 220) * _ramp(atlas.relief_m, 1400, 700),
    "flat": lambda atlas: _ramp(atlas.relief_m, 260, 90),
    "highland": lambda atlas: _ramp(atlas.elevation_m, 600, 1400),
    "urban": _urban,
    "rural": _rural,
    "desert": lambda atlas: np.maximum(_climate(atlas, b"BW"), 0.4 * _climate(atlas, b"BS")),
    "dry": lambda atlas: np.maximum(
        _climate(atlas, b"B", b"Cs"), 0.4 * _climate(atlas, b"As", b"Aw")
    ),
    "tropical": lambda atlas: np.maximum(_climate(atlas, b"A"), 0.4 * _climate(atlas, b"Cwa")),
    "mediterranean": lambda atlas: _climate(atlas, b"Cs"),
    "temperate": lambda atlas: _climate(atlas, b"Cf", b"Cw", b"Dfa", b"Dfb"),
    "cold": lambda atlas: np.maximum(
        _climate(atlas, b"D", b"E"), 0.4 * _climate(atlas, b"Cfb", b"Cfc")
    ),
    "tundra": lambda atlas: _climate(atlas, b"E"),
}
"""By name: how well each place fits, from 0 to 1."""
