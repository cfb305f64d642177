"""What the user already knows: as providers read it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from geoclue import registry
from geoclue.arrays import Floats, Mask
from geoclue.atlas.places import Atlas
from geoclue.errors import PluginError, PriorError

DEFAULT_PROVIDER = "place"
_PROVIDER = re.compile(r"\s*([A-Za-z][\w-]+):(.*)", re.DOTALL)
_SHARE = re.compile(r"(.*?)\s*@\s*(-?\d+(?:[.,]\d+)?)\s*%\s*", re.DOTALL)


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

    @classmethod
    def area(cls, inside: Mask, understood: str) -> "Prior":
        return cls(np.where(inside, 0.0, -np.inf), understood, is_area=True)


@dataclass(frozen=True)
class PriorContext:
    """What a provider may draw on."""

    atlas: Atlas
    likeness_to: Callable[[str], Floats]
    """How much a text resembles each place's surroundings, by the encoder, in deviations."""


@dataclass(frozen=True)
class Statement:
    """One `--prior` or `--exclude`."""

    given: str
    prior: Prior
    share: float | None = None
    excluded: bool = False

    @property
    def understood(self) -> str:
        words = f"not {self.prior.understood}" if self.excluded else self.prior.understood
        return words if self.share is None else f"{words}, at {100 * self.share:g}%"

    @cached_property
    def inside(self) -> Mask:
        return np.isfinite(self.prior.log_weights)

    @property
    def log_weights(self) -> Floats:
        """Its own effect, apart from how areas combine."""
        if not self.excluded:
            return self.prior.log_weights
        if self.prior.stand_ins:  # The area holds no place, so there is none to take away.
            return np.zeros(len(self.inside))
        if self.inside.all() and not self.prior.is_area:
            return -self.prior.log_weights
        doubt = -np.inf if self.share is None else np.log1p(-self.share)
        return np.where(self.inside, doubt, 0.0)


def read_statement(given: str, context: PriorContext, excluded: bool = False) -> Statement:
    """Understand [PROVIDER:]VALUE[@N%]."""
    value, share = given, None
    if match := _SHARE.fullmatch(value):
        value, share = match[1], float(match[2].replace(",", ".")) / 100
        if not 0 < share <= 1:
            raise PriorError(f"In {given!r}, the percentage must be above 0 and at most 100.")
    name = DEFAULT_PROVIDER
    if match := _PROVIDER.fullmatch(value):
        name, value = match.groups()
    provider = registry.installed().priors.get(name)
    if not value.strip():
        raise PriorError(f"The prior {given!r} is empty; write it like {provider.example}.")
    prior = provider.read(value.strip(), context)
    weights = np.asarray(prior.log_weights)
    if weights.shape != (len(context.atlas),) or not (weights < np.inf).all():
        raise PluginError(f"The prior provider {name} did not give one log-weight for each place.")
    if share is not None and not prior.is_area:
        raise PriorError(f"Only an area takes a percentage, and {given!r} is not one.")
    return Statement(given, prior, None if share == 1 else share, excluded)
