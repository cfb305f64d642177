"""A place as people write it: a name, a position, a part of an area, a list."""

from dataclasses import replace

from geoclue import Atlas, Named, Prior, PriorContext, namesake_hint, other_meanings, require_places
from geoclue_priors.weighing import area_around


def read(value: str, context: PriorContext) -> Prior:
    found, atlas = require_places(value), context.atlas
    prior = _prior(found[0], atlas)
    return replace(
        prior,
        understood=prior.understood + namesake_hint(value, found),
        other_readings=lambda: [
            (_prior(one, atlas), is_likely) for one, is_likely in other_meanings(value, found)
        ],
    )


def _prior(named: Named, atlas: Atlas) -> Prior:
    inside = named.covers(atlas)
    if named.position is None:
        return Prior.area(inside, named.in_words)
    return area_around(atlas, inside, named.position, named.in_words)
