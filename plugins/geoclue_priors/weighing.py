"""Turns how well places fit into priors."""

from collections.abc import Callable

import numpy as np

from geoclue import Atlas, Floats, Mask, Prior, countries_at


def softly(fit: Floats, doubt: float) -> Floats:
    """Log-weights for a fit from 0 to 1. People misread, so a misfit keeps the weight `doubt`."""
    return np.log(doubt + (1 - doubt) * fit)


def by_country(atlas: Atlas, fit: Callable[..., float]) -> Floats:
    """For each place, the fit of its country."""
    return np.array([fit(country) for country in atlas.countries], np.float32)[atlas.country]


def area_around(atlas: Atlas, inside: Mask, spot: tuple[float, float], understood: str) -> Prior:
    """An area that contains `spot`. If it holds no place, the nearest one answers for that spot."""
    if inside.any():
        return Prior.area(inside, understood)
    [country] = countries_at(np.array(spot[:1]), np.array(spot[1:]))
    place = atlas.nearest(*spot, country)
    weights = np.where(np.arange(len(atlas)) == place, 0.0, -np.inf)
    return Prior(weights, understood, is_area=True, stand_ins={place: spot})
