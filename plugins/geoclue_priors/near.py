"""A circle around a town or a position."""

from geoclue import Prior, PriorContext
from geoclue_priors import place


def read(value: str, context: PriorContext) -> Prior:
    return place.read(f"near:{value}", context)
