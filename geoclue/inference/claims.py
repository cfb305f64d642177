"""Tests a claimed place by how much better the picture fits it than its alternatives.

The ratio leaves out how often a place is photographed, so that a true claim of a seldom-seen
country does not fail for being rare.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from geoclue.answers.answer import Finding, UnderstoodPrior, Verdict
from geoclue.arrays import Floats, Mask, softmax, totals
from geoclue.atlas import names
from geoclue.atlas.names import Named
from geoclue.atlas.places import Atlas, load_atlas
from geoclue.calibration.stored import Calibration
from geoclue.errors import PriorError
from geoclue.inference.combining import Judgement
from geoclue.inference.knowledge import Knowledge
from geoclue.inference.naming import may_name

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


class Ratios(NamedTuple):
    """How many times better the picture fits a claim than other places."""

    elsewhere: float
    nearby: float

    def weakest(self, bounds_key: str) -> float:
        """A wrong town in the right country beats the world at large, but not its own country."""
        return min(self) if bounds_key == "town" else self.elsewhere

    @property
    def support(self) -> float:
        """Against a lie that is from nearby or from anywhere else, with even odds."""
        return 2 / (1 / self.elsewhere + 1 / self.nearby)


class Tested(NamedTuple):
    verdict: Verdict
    ratios: Ratios
    needs_writing: bool = False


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

    def __init__(self, judged: Judgement) -> None:
        self._judged = judged

    def ratios(self, level: Level) -> Ratios:
        return self.ratios_of(level.inside, level.nearby)

    def ratios_of(self, inside: Mask, around: Mask) -> Ratios:
        claimed, elsewhere, nearby = map(self._fit, (inside, ~inside, around))
        if claimed is None or elsewhere is None or self._judged.tally.views.scene.is_blank:
            return Ratios(1.0, 1.0)
        fits = np.array([elsewhere, elsewhere if nearby is None else nearby])
        return Ratios(*np.clip(claimed / np.maximum(fits, 1e-30), 1e-6, 1e6).tolist())

    def test(self, claim: Claim, calibration: Calibration) -> list["Tested"]:
        """Each level. Writing is easily added, so what may name the place carries no verdict."""
        found, tally = [self.ratios(level) for level in claim.levels], self._judged.tally
        tested = list(map(Tested, verdicts_for(claim, found, calibration), found))
        if tally.unwritten is None or all(one.verdict != "supported" for one in tested):
            return tested
        bare = Odds(Judgement(tally.unwritten, self._judged.knowledge)).test(claim, calibration)
        held_back = [
            Tested("undecided", other.ratios, True)
            if one.verdict == "supported" != other.verdict
            else one
            for one, other in zip(tested, bare, strict=True)
        ]
        named = [level.named for level in claim.levels]
        return held_back if held_back != tested and may_name(tally.writing, named) else tested

    def best_alternative(self, level: Level) -> int | None:
        """The likeliest place in the likeliest other country, region or town."""
        belief = self._judged.belief
        outside = np.where(level.inside, 0, belief.by_town)
        if level.kind != "town":
            units = belief.atlas.region if level.kind == "region" else belief.atlas.country
            outside = outside * (units == totals(units, outside).argmax())
        return int(outside.argmax()) if outside.any() else None

    @cached_property
    def _before(self) -> Floats:
        return softmax(self._judged.tally.background + self._judged.known)

    def _fit(self, area: Mask) -> float | None:
        before = float(self._before @ area)
        return float(self._judged.belief.probabilities @ area) / before if before > 0 else None


def judge(claim: Claim, judged: Judgement, calibration: Calibration) -> dict[str, Finding]:
    odds, atlas = Odds(judged), judged.belief.atlas
    findings: dict[str, Finding] = {}
    for level, tested in zip(claim.levels, odds.test(claim, calibration), strict=True):
        alternative = None
        if (place := odds.best_alternative(level)) is not None:
            finer = {"town": atlas.names[place], "region": atlas.region_of(place).name}
            parts = finer.get(level.kind), atlas.country_of(place).name
            alternative = ", ".join(filter(None, parts))
        ratio, nearby = (float(f"{value:.2g}") for value in tested.ratios)
        findings[level.kind] = Finding(
            level.named.name, tested.verdict, ratio, nearby, alternative, tested.needs_writing
        )
    return findings


def verdicts_for(claim: Claim, found: list[Ratios], calibration: Calibration) -> list[Verdict]:
    verdicts: list[Verdict] = []
    for level, ratios in zip(claim.levels, found, strict=True):
        low, high = calibration.verdicts.get(level.bounds_key, UNFITTED_BOUNDS)
        # A place inside an unlikely one has to speak for itself, and even then they disagree.
        doubted = "unlikely" in verdicts
        if ratios.weakest(level.bounds_key) <= low or (doubted and ratios.elsewhere <= 1):
            verdicts.append("unlikely")
        else:
            verdicts.append("supported" if ratios.support >= high and not doubted else "undecided")
    return verdicts


@cache
def neighbours_of(code: str) -> list[str]:
    atlas = load_atlas()
    if neighbours := atlas.country_by_code(code).neighbours:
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
