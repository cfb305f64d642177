"""Weighs one level of a claim against its strongest rival.

A share of the belief holds how much a place is photographed. A ratio of fits leaves that out, so
that a true claim of a seldom-seen place does not fail for being rare.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoclue.arrays import Floats, Mask, softmax, totals
from geoclue.atlas.geometry import EARTH_RADIUS_KM, km_between, to_points
from geoclue.inference.candidates import everywhere
from geoclue.inference.claims import Level
from geoclue.inference.combining import Judgement

_AROUND_KM = {"town": 25, "area": 25, "sight": 1}
_TOWNS_TRIED = 3


@dataclass(frozen=True)
class Rival:
    name: str
    is_sight: bool
    probability: float
    ratio: float
    """How many times better the picture fits the claim than this."""
    km: float


@dataclass(frozen=True)
class Weighing:
    probability: float
    ratio: float
    """How many times better the picture fits the claim than everywhere else."""
    nearby_ratio: float
    unaided_ratio: float
    """Like `ratio`, but also against the places that the priors rule out."""
    rival: Rival | None


class Scales:
    """The belief before and after the picture is seen."""

    def __init__(self, judged: Judgement) -> None:
        self._judged, self._atlas = judged, judged.belief.atlas

    def weigh(self, level: Level) -> Weighing:
        inside, judged = level.inside, self._judged
        unaided = ratio = self.ratio(inside, ~inside)
        if judged.knowledge.statements:
            alone = (
                softmax(judged.tally.background) @ inside,
                judged.tally.belief.probabilities @ inside,
            )
            before, after = (np.clip(float(share), 1e-12, 1 - 1e-6) for share in alone)
            unaided = float(after / (1 - after) * (1 - before) / before)
        nearby = self.ratio(inside, level.nearby if self._before @ level.nearby > 0 else ~inside)
        probability = min(float(judged.belief.probabilities @ inside), 1)
        return Weighing(probability, ratio, nearby, unaided, self._rival(level))

    def ratio(self, area: Mask, other: Mask) -> float:
        """How many times better the picture fits the one than the other."""
        before = float(self._before @ area), float(self._before @ other)
        if not all(before) or self._judged.tally.views.scene.is_blank:
            return 1.0
        after = self._judged.belief.probabilities
        fits = float(after @ area) / before[0], float(after @ other) / before[1]
        return float(np.clip(fits[0] / max(fits[1], 1e-30), 1e-6, 1e6))

    @cached_property
    def _before(self) -> Floats:
        return softmax(self._judged.tally.background + self._judged.known)

    @cached_property
    def _by_town(self) -> Floats:
        return self._judged.belief.by_town

    def _rival(self, level: Level) -> Rival | None:
        """The other country, region, town or sight that has the most belief."""
        atlas, after = self._atlas, self._judged.belief.probabilities
        if not (outside := np.where(level.inside, 0, after)).any():
            return None
        if level.is_wide or level.kind == "region":
            units = atlas.country if level.is_wide else atlas.region
            area = units == totals(units, outside).argmax()
        else:
            area = self._likeliest_surroundings(outside, _AROUND_KM[level.kind])
        area &= ~level.inside
        place = int(np.where(area, self._by_town + 1e-6 * after, -1).argmax())
        country = atlas.country_of(place).name
        if level.is_wide:
            is_divided = bool(level.inside[atlas.country == atlas.country[place]].any())
            name = "the rest of " * is_divided + country
        else:
            finer = atlas.region_of(place).name if level.kind == "region" else atlas.names[place]
            name = ", ".join(filter(None, (finer, country)))
        is_sight = level.kind != "region" and bool(atlas.is_sight[(after * area).argmax()])
        own = level.named.position
        claimed = to_points(*own)[None] if own else atlas.points[level.inside]
        km = float(km_between(claimed, atlas.points[place]).min(initial=np.pi * EARTH_RADIUS_KM))
        return Rival(name, is_sight, float(after @ area), self.ratio(level.inside, area), km)

    def _likeliest_surroundings(self, belief: Floats, km: float) -> Mask:
        """A town's belief is spread over its districts and sights."""
        atlas, left, found = self._atlas, belief.copy(), []
        points = everywhere(atlas).points
        for _ in range(_TOWNS_TRIED):
            place = int(left.argmax())
            area: Mask = (
                np.square(points - points[:, [place]]).sum(axis=0) <= (km / EARTH_RADIUS_KM) ** 2
            )
            found.append(area if km > 1 else area & (atlas.is_sight == atlas.is_sight[place]))
            left[area] = 0
        return max(found, key=lambda one: float(belief @ one))
