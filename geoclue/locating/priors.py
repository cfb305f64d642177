"""What the user already knows: read by providers, then combined into one vector."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from geoclue import registry
from geoclue.arrays import Floats, Mask, softmax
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

    @property
    def inside(self) -> Mask:
        return np.isfinite(self.prior.log_weights)

    @property
    def log_weights(self) -> Floats:
        """Its own effect, apart from how areas combine."""
        if not self.excluded:
            return self.prior.log_weights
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


def combine(
    statements: Sequence[Statement], places: int, before_photo: Callable[[], Floats]
) -> Floats:
    """One log-weight for each place. `before_photo` gives where people take photos, as log-weights."""
    areas = [s for s in statements if s.prior.is_area and not s.excluded]
    certain = [s for s in areas if s.share is None]
    weighted = [s for s in areas if s.share is not None]
    total = np.zeros(places)
    if certain:
        narrowest = [s for s in certain if not any(_holds(s.inside, o.inside) for o in certain)]
        total[~np.any([s.inside for s in narrowest + weighted], axis=0)] = -np.inf
    applied = list(certain)
    if not np.isfinite(total).any():
        raise _clash(applied)
    for statement in statements:
        if statement.excluded or not statement.prior.is_area:
            total += statement.log_weights
            applied.append(statement)
            if not np.isfinite(total).any():
                raise _clash([s for s in applied if not np.isfinite(s.log_weights).all()])
    if weighted:
        total += _meet_shares(weighted, softmax(before_photo() + total), statements)
    return total.astype(np.float32)


def with_stand_ins(atlas: Atlas, statements: Sequence[Statement]) -> Atlas:
    """The atlas with each stand-in moved to the spot that it answers for."""
    moves = {p: at for s in statements if not s.excluded for p, at in s.prior.stand_ins.items()}
    if not moves:
        return atlas
    lat, lon, names = atlas.lat.astype(float), atlas.lon.astype(float), list(atlas.names)
    for place, spot in moves.items():
        lat[place], lon[place] = spot
        if not names[place].startswith(("near ", "rural ")):
            names[place] = f"near {names[place]}"
    return replace(atlas, lat=lat, lon=lon, names=names)


def _holds(outer: Mask, inner: Mask) -> bool:
    return bool(0 < inner.sum() < outer.sum() and outer[inner].all())


def _meet_shares(
    weighted: Sequence[Statement], belief: Floats, statements: Sequence[Statement]
) -> Floats:
    """Log-weights that give each area its stated share, also where areas nest or overlap."""
    # Places that lie in the same areas move together, so the fitting works on a handful of parts.
    parts, part_of = np.unique([s.inside for s in weighted], axis=1, return_inverse=True)
    start = np.bincount(part_of.ravel(), belief)
    shares, mass = np.array([s.share for s in weighted]), start.copy()
    for _ in range(1000):
        for inside, share in zip(parts, shares, strict=True):
            if 0 < (held := mass[inside].sum() / mass.sum()) < 1:
                mass *= np.where(inside, share / held, (1 - share) / (1 - held))
        if np.abs(parts @ mass - shares).max() < 1e-6:
            break
    if np.abs(parts @ mass - shares).max() > 0.005:
        given = [s for s in statements if s.prior.is_area]
        raise PriorError(f"These percentages cannot all hold at once: {_listed(given)}.")
    factors: Floats = np.log(np.maximum(mass, 1e-30) / np.maximum(start, 1e-30))
    return factors[part_of.ravel()]


def _clash(statements: Sequence[Statement]) -> PriorError:
    return PriorError(f"No place is left by {_listed(statements)}.")


def _listed(statements: Sequence[Statement]) -> str:
    return " with ".join(f"{'excluding ' * s.excluded}{s.given!r}" for s in statements)
