"""What the user knows: each prior as it was typed, and all as one log-weight for each place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geoclue import registry
from geoclue.arrays import Floats, Mask, softmax, totals
from geoclue.atlas.phrases import NEGATION
from geoclue.atlas.places import Atlas
from geoclue.errors import PluginError, PriorError
from geoclue.inference.candidates import Candidates, everywhere
from geoclue.inference.prior import Prior, PriorContext

DEFAULT_PROVIDER = "place"
# A link, and a position with labels, are places.
PROVIDER = re.compile(r"(?is)\s*(?!(?:https?|geo|lat\w*|lon\w*|lng|gps):)([a-z][\w-]+):(.*)")
_FITS = 1.5  # In nats: a reading that soft priors like less than another by this does not fit.
_SHARE = re.compile(r"(.*?)\s*@\s*(-?\d+(?:[.,]\d+)?)\s*%\s*", re.DOTALL)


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
    if match := NEGATION.fullmatch(value):
        value, excluded = match[1], not excluded
    if match := PROVIDER.fullmatch(value):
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


class Knowledge:
    """Priors that can hold together. Raises `PriorError`, naming the clash, if they cannot."""

    def __init__(self, atlas: Atlas, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self.atlas = _with_stand_ins(atlas, statements)
        areas = [s for s in statements if s.prior.is_area and not s.excluded]
        certain = [s for s in areas if s.share is None]
        self._alternatives = [s for s in certain if not any(_holds(s, other) for other in certain)]
        self._weighted = [s for s in areas if s.share is not None]
        self.limits = self._limits(len(atlas))
        """Log-weights from everything but how the areas share the belief."""

        # Places that lie in the same areas move together, so shares are worked out on a few parts.
        sharing = self._alternatives + self._weighted
        self._has_shares = bool(self._weighted) or len(sharing) > 1
        if self._has_shares:
            part_of = np.zeros(len(atlas), np.intp)
            for statement in sharing:
                _, firsts, part_of = np.unique(
                    2 * part_of + statement.inside, return_index=True, return_inverse=True
                )
            self._part_of = part_of
            self._parts = np.array([statement.inside[firsts] for statement in sharing])
            self.log_weights(np.zeros(len(atlas)))  # Shares that clash do so for every photo.

    @classmethod
    def read(
        cls, context: PriorContext, priors: Sequence[str] = (), exclude: Sequence[str] = ()
    ) -> Knowledge:
        statements = [read_statement(text, context) for text in several(priors)]
        statements += [read_statement(text, context, excluded=True) for text in several(exclude)]
        for number, one in enumerate(statements if statements[1:] else ()):
            statements[number] = _fitted(one, statements[:number] + statements[number + 1 :])
        return cls(context.atlas, statements)

    @cached_property
    def understood(self) -> list[str]:
        """Each statement in words."""
        words = [one.understood for one in self.statements]
        if self._alternatives[1:]:
            last = next(n for n, one in enumerate(self.statements) if one is self._alternatives[-1])
            words[last] += f" (the photo may be in any of these {len(self._alternatives)} areas)"
        return words

    @cached_property
    def candidates(self) -> Candidates:
        possible = np.flatnonzero(self.limits > -np.inf)
        is_all = len(possible) == len(self.atlas)
        return everywhere(self.atlas) if is_all else Candidates(self.atlas, possible)

    @property
    def has_percentages(self) -> bool:
        return bool(self._weighted)

    @property
    def favoured(self) -> Mask:
        """The places that the priors speak for, as a map shows them."""
        favoured: Mask = self.limits >= self.limits.max() - np.log(3)
        areas = [statement.inside for statement in self._weighted or self._alternatives]
        in_areas: Mask = favoured & np.any(areas, axis=0) if areas else favoured
        return in_areas if in_areas.any() else favoured

    def log_weights(self, before_photo: Floats) -> Floats:
        """What to add to the evidence. `before_photo` is where such photos tend to be taken."""
        if not self._has_shares:
            return self.limits
        start = totals(self._part_of, softmax(before_photo.astype(float) + self.limits))
        mass = start.copy()
        if len(alternatives := self._parts[: len(self._alternatives)]):
            # The user named each, so each starts as likely as the next, whatever its size.
            factor = (alternatives / np.maximum(alternatives @ start, 1e-300)[:, None]).max(axis=0)
            mass *= np.where(factor > 0, factor, 1)
        mass = self._meet_shares(mass / mass.sum())
        factors = np.log(np.maximum(mass, 1e-30) / np.maximum(start, 1e-30)).astype(np.float32)
        combined: Floats = self.limits + factors[self._part_of]
        return combined

    def _limits(self, places: int) -> Floats:
        total = np.zeros(places, np.float32)
        applied = list(self._alternatives)
        if applied:
            total[~np.any([s.inside for s in applied + self._weighted], axis=0)] = -np.inf
        for statement in self.statements:
            if statement.excluded or not statement.prior.is_area:
                total += statement.log_weights
                applied += [] if np.isfinite(statement.log_weights).all() else [statement]
            if not np.isfinite(total).any():
                raise PriorError(f"No place is left by {_listed(applied)}.")
        return total

    def _meet_shares(self, mass: Floats) -> Floats:
        """Scale the parts in turn until each area has its stated share, also where they nest."""
        parts = self._parts[len(self._alternatives) :]
        shares = np.array([statement.share for statement in self._weighted])
        for _ in range(500):
            if (gap := np.abs(parts @ mass - shares).max(initial=0)) < 1e-6:
                break
            for inside, share in zip(parts, shares, strict=True):
                if mass[inside].sum() > 0 and mass[~inside].sum() > 0:
                    held, rest = mass[inside].sum(), mass[~inside].sum()
                    mass = mass * np.where(inside, share / held, (1 - share) / rest)
        if gap > 0.005:
            areas = [statement for statement in self.statements if statement.prior.is_area]
            raise PriorError(f"The percentages cannot all hold in {_listed(areas)}.")
        return mass


def several(texts: Sequence[str]) -> Sequence[str]:
    """A bare string is a sequence too, of letters that nobody means."""
    return [texts] if isinstance(texts, str) else texts


def _fitted(statement: Statement, others: Sequence[Statement]) -> Statement:
    """With the reading of an ambiguous name that fits the other priors, if its first does not."""
    if not (readings := [(statement.prior, True), *statement.prior.other_readings()])[1:]:
        return statement
    areas = [one.inside for one in others if one.prior.is_area and not one.excluded]
    rest = sum(
        (one.log_weights for one in others if one.excluded or not one.prior.is_area),
        np.zeros(len(statement.inside)),
    )
    fits = []
    for prior, is_likely in readings:
        inside = np.isfinite(prior.log_weights)
        is_nested = any(
            area[inside].mean() > 0.5
            for area in areas
            if inside.any() and area.sum() > inside.sum()
        )
        liked = rest[inside].max(initial=-np.inf)
        if liked > -np.inf and (is_nested or is_likely):
            fits.append((is_nested, liked, prior))
    fits = [one for one in fits if one[0]] or fits
    best = max((liked for _, liked, _ in fits), default=0)
    chosen = next((prior for _, liked, prior in fits if liked > best - _FITS), statement.prior)
    return replace(statement, prior=chosen)


def _holds(outer: Statement, inner: Statement) -> bool:
    around: Mask = outer.inside
    return bool(0 < inner.inside.sum() < around.sum() and around[inner.inside].all())


def _with_stand_ins(atlas: Atlas, statements: Sequence[Statement]) -> Atlas:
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


def _listed(statements: Sequence[Statement]) -> str:
    return " with ".join(f"{'excluding ' * s.excluded}{s.given!r}" for s in statements)
