"""Warnings that keep a weak answer from looking like a strong one."""

import numpy as np

from geoclue.arrays import softmax
from geoclue.locating.belief import Belief
from geoclue.locating.weighed import Weighed

NOT_CALIBRATED = (
    "The percentages and the radius are not calibrated for this encoder, these places and these "
    "clues; `geoclue calibrate` fits them."
)
# In nats: how far a photo must move the belief over countries to count as telling something.
_LEAST_INFORMATION = 0.5
_CONFIDENT = 0.6
_OVERRULED_BELOW = 0.01


def on_little_evidence(weighed: Weighed) -> str | None:
    if weighed.evidence.is_blank:
        return "This image shows no scene. The ranking is only where photos tend to be taken."
    after = weighed.unaided_belief.by_country
    if after.max() >= _CONFIDENT:
        return None
    before = Belief(weighed.knowledge.atlas, softmax(weighed.background)).by_country
    if after @ np.log((after + 1e-12) / (before + 1e-12)) < _LEAST_INFORMATION:
        return (
            "This photo has little to go on. The ranking is mostly where photos tend to be taken."
        )
    return None


def on_overruled_photo(weighed: Weighed) -> str | None:
    """Say so when the photo alone gives the user's priors almost nothing."""
    knowledge = weighed.knowledge
    if not knowledge.statements or weighed.evidence.is_blank:
        return None
    alone = weighed.unaided_belief
    # Where the answer now lies: in an area, or among the places that soft priors favour as much.
    favoured = knowledge.limits >= knowledge.limits[weighed.belief.pin_place] - np.log(2)
    if alone.probabilities @ favoured >= _OVERRULED_BELOW:
        return None
    [country] = alone.countries(1)
    return (
        "Your priors overrule the photo. Alone, it gives them under 1% and suggests "
        f"{knowledge.atlas.names[alone.pin_place]}, {country.name}."
    )
