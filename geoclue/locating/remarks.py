"""Warnings that keep a weak answer from looking like a strong one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from geoclue.arrays import Floats, softmax
from geoclue.locating.belief import Belief

if TYPE_CHECKING:
    from geoclue.locating.locator import Weighed

NOT_CALIBRATED = (
    "The percentages and the radius are not calibrated for this encoder and these places; "
    "`geoclue calibrate` fits them."
)
# In nats: how far a photo must move the belief over countries to count as telling something.
_LEAST_INFORMATION = 0.5
_OVERRULED_BELOW = 0.01


def on_little_evidence(weighed: Weighed, background: Floats) -> str | None:
    if weighed.evidence.is_blank:
        return "This image shows no scene. The ranking is only where photos tend to be taken."
    atlas = weighed.belief.atlas
    before = np.bincount(atlas.country, softmax(background)) + 1e-12
    after = np.bincount(atlas.country, softmax(weighed.unaided)) + 1e-12
    if after.max() < 0.7 and after @ np.log(after / before) < _LEAST_INFORMATION:
        return (
            "This photo has little to go on. The ranking is mostly where photos tend to be taken."
        )
    return None


def on_overruled_photo(weighed: Weighed) -> Iterator[str]:
    """Say so when the photo alone gives the user's priors almost nothing."""
    knowledge = weighed.knowledge
    if not knowledge.statements or weighed.evidence.is_blank:
        return
    unaided = softmax(weighed.unaided)
    favoured = knowledge.log_weights >= knowledge.log_weights.max() - np.log(4)
    if unaided @ favoured < _OVERRULED_BELOW:
        alone = Belief(knowledge.atlas, unaided)
        [country] = alone.countries(1)
        yield (
            "Your priors overrule the photo, which alone gives them under 1% and suggests "
            f"{country.name} ({country.probability:.0%}), around {knowledge.atlas.names[alone.pin_place]}."
        )
