"""Tests a claimed place by how much better the picture fits it than its alternatives.

The ratio leaves out how often a place is photographed, so that a true claim of a seldom-seen
country does not fail for being rare.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from geoclue.arrays import Floats, Mask, softmax, totals
from geoclue.atlas import names
from geoclue.atlas.names import Named
from geoclue.atlas.places import Atlas, load_atlas
from geoclue.errors import PriorError
from geoclue.locating.answer import Finding, UnderstoodPrior, Verdict
from geoclue.locating.calibration import Calibration
from geoclue.locating.knowledge import Knowledge
from geoclue.locating.weighed import Weighed

# Until they are fitted: a model's own logit scale is overconfident.
UNFITTED_BOUNDS = (0.01, 100.0)
_NEAREST_COUNTRIES = 3  # For an island, these count as its neighbours.


@dataclass(frozen=True)
class Level:
    """A claim, or the region or country that it implies."""

    kind: str
    named: Named
    inside: Mask
    nearby: Mask
    """Where a realistic lie would really have been taken."""

    @property
    def bounds_key(self) -> str:
        return "town" if self.kind in ("region", "town") else "country"


class Claim:
    """From the widest level down to the one that was claimed."""

    def __init__(self, named: Named, atlas: Atlas, given: str = "") -> None:
        self.named = named
        self.understood = UnderstoodPrior(given, named.in_words)
        self.levels = list(_levels(named, atlas))

    @classmethod
    def read(cls, text: str, knowledge: Knowledge) -> "Claim":
        found = names.require_places(text)
        claim = cls(names.as_town(found) or found[0], knowledge.atlas, text)
        if not np.isfinite(knowledge.limits[claim.levels[-1].inside]).any():
            raise PriorError(f"The priors and places given leave nothing of the claim {text!r}.")
        return claim


class Odds:
    """The belief before and after the picture is seen."""

    def __init__(self, weighed: Weighed) -> None:
        self._weighed = weighed

    def ratio(self, level: Level) -> float:
        """Against an alternative that is nearby or anywhere else with even odds."""
        elsewhere = [self._fit(area) for area in (~level.inside, level.nearby)]
        alternatives = [fit for fit in elsewhere if fit is not None]
        claimed = self._fit(level.inside)
        if claimed is None or not alternatives or self._weighed.evidence.is_blank:
            return 1.0
        return float(
            np.clip(claimed / max(sum(alternatives) / len(alternatives), 1e-30), 1e-6, 1e6)
        )

    def best_alternative(self, level: Level) -> int | None:
        """The likeliest place in the likeliest other country, region or town."""
        belief = self._weighed.belief
        outside = np.where(level.inside, 0, belief.by_town)
        if level.kind != "town":
            units = belief.atlas.region if level.kind == "region" else belief.atlas.country
            outside = outside * (units == totals(units, outside).argmax())
        return int(outside.argmax()) if outside.any() else None

    @cached_property
    def _before(self) -> Floats:
        return softmax(self._weighed.background + self._weighed.known)

    def _fit(self, area: Mask) -> float | None:
        before = float(self._before @ area)
        return float(self._weighed.belief.probabilities @ area) / before if before > 0 else None


def judge(claim: Claim, weighed: Weighed, calibration: Calibration) -> dict[str, Finding]:
    odds, atlas = Odds(weighed), weighed.belief.atlas
    findings: dict[str, Finding] = {}
    ratios = [odds.ratio(level) for level in claim.levels]
    verdicts = verdicts_for(claim, ratios, calibration)
    for level, ratio, verdict in zip(claim.levels, ratios, verdicts, strict=True):
        alternative = None
        if (place := odds.best_alternative(level)) is not None:
            finer = {"town": atlas.names[place], "region": atlas.region_of(place).name}
            alternative = ", ".join(
                filter(None, [finer.get(level.kind), atlas.country_of(place).name])
            )
        findings[level.kind] = Finding(
            level.named.name, verdict, float(f"{ratio:.2g}"), alternative
        )
    return findings


def verdicts_for(claim: Claim, ratios: list[float], calibration: Calibration) -> list[Verdict]:
    verdicts: list[Verdict] = []
    for level, ratio in zip(claim.levels, ratios, strict=True):
        low, high = calibration.verdicts.get(level.bounds_key, UNFITTED_BOUNDS)
        verdict: Verdict = (
            "supported" if ratio >= high else "unlikely" if ratio <= low else "undecided"
        )
        if "unlikely" in verdicts:  # No town is better off than its country, but it may disagree.
            verdict = "unlikely" if ratio < 1 else "undecided"
        verdicts.append(verdict)
    return verdicts


@cache
def neighbours_of(code: str) -> list[str]:
    atlas = load_atlas()
    if neighbours := atlas.countries[atlas.country_number[code]].neighbours:
        return neighbours
    own = atlas.in_countries([code])
    centre = int(np.argmax(np.where(own, atlas.photos, -1)))
    by_distance = atlas.country[
        np.argsort(np.where(own, np.inf, atlas.km_from(atlas.lat[centre], atlas.lon[centre])))
    ]
    nearest = list(dict.fromkeys(by_distance[:5000].tolist()))[:_NEAREST_COUNTRIES]
    return [atlas.countries[number].code for number in nearest]


def _levels(named: Named, atlas: Atlas) -> Iterator[Level]:
    shipped = load_atlas()
    if named.country is None:
        inside = named.covers(atlas)
        yield Level("area", named, inside, ~inside)
        return
    country = Named("country", shipped.country_number[named.country])
    in_country = country.covers(atlas)
    yield Level("country", country, in_country, atlas.in_countries(neighbours_of(named.country)))
    if named.level == "country":
        return
    region = (
        named if named.level == "region" else Named("region", int(shipped.region[named.number]))
    )
    for kind, part in (("region", region), ("town", named)):
        if part.name and (kind == "region" or named.level == "place"):
            inside = part.covers(atlas)
            yield Level(kind, part, inside, in_country & ~inside)
