"""What a prior provider is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from geoclue.arrays import Floats, Mask
from geoclue.atlas.places import Atlas


@dataclass(frozen=True)
class Prior:
    """What a provider makes of a value."""

    log_weights: Floats
    """One for each place of the atlas; minus infinity rules a place out."""
    understood: str
    is_area: bool = False
    """Areas are alternatives to one another; everything else applies on top."""
    stand_ins: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    """For an area that holds no place: a place nearby, and the spot inside that it answers for."""
    other_readings: Callable[[], Sequence[tuple[Prior, bool]]] = tuple
    """What else an ambiguous value may mean, each with whether that is about as likely."""
    objection: Callable[[Mask], str | None] | None = None
    """For a measurement: why it cannot have been made at any of these places, if that is so."""

    @classmethod
    def area(cls, inside: Mask, understood: str) -> Prior:
        return cls(np.where(inside, 0.0, -np.inf), understood, is_area=True)


@dataclass(frozen=True)
class PriorContext:
    """What a provider may draw on."""

    atlas: Atlas
    likeness_to: Callable[[str], Floats]
    """How much a text resembles each place's surroundings, by the encoder, in deviations."""
