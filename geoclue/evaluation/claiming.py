"""Simulated true and false claims: to measure `verify`, and to fit its thresholds."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from geoclue.arrays import Floats
from geoclue.atlas.names import Named
from geoclue.atlas.places import Kind, load_atlas
from geoclue.evaluation import metrics
from geoclue.evaluation.datasets import Labelled
from geoclue.locating import claims
from geoclue.locating.answer import Verdict
from geoclue.locating.claims import Claim, Odds, Ratios
from geoclue.locating.locator import Locator
from geoclue.locating.weighed import Weighed

_TRUE_TOWN_WITHIN_KM, _OTHER_TOWN_BEYOND_KM = 20, 100
# The most that each kind of mistake may happen on the photos that are fitted on. They are set
# below the aims (5%, 3% and 10%), since other photos will differ.
# A town is also called unlikely with its country, so its own share is smaller.
_TRUE_CALLED_UNLIKELY = {"country": 0.04, "town": 0.015}
_SUPPORTED = {"other_country": 0.02, "neighbour": 0.07, "other_town": 0.06}
_LEAST_RATIO = 2.0  # Either way; a weaker one is never a verdict.


@dataclass(frozen=True)
class Trial:
    """One claim about one photo."""

    photo: int
    kind: str
    ratios: Ratios
    verdict: Verdict


def run_trials(
    locator: Locator, photos: Sequence[Labelled], results: Iterable[tuple[Labelled, Weighed]]
) -> Iterator[Trial]:
    """On each of `results`. False claims name the countries of `photos`."""
    dice = random.Random(0)
    countries = [photo.country for photo in photos]

    @lru_cache(maxsize=500)
    def claim_of(named: Named) -> Claim:
        return Claim(named, locator.atlas)

    for number, (photo, weighed) in enumerate(results):
        odds = Odds(weighed)
        for kind, named in _claims_about(photo, countries, dice):
            claim = claim_of(named)
            ratios = [odds.ratios(level) for level in claim.levels]
            verdict = claims.verdicts_for(claim, ratios, locator.calibration)[-1]
            yield Trial(number, kind, ratios[-1], verdict)


def summarise(trials: Sequence[Trial], photos: Sequence[Labelled]) -> dict[str, metrics.Figure]:
    statistics = {}
    for kind in ("true_country", "other_country", "neighbour", "true_town", "other_town"):
        for verdict in ("supported", "unlikely"):
            hits = [100.0 * (t.verdict == verdict) if t.kind == kind else np.nan for t in trials]
            if not np.isnan(hits).all():
                statistics[f"{kind}_claims_{verdict}"] = metrics.mean_of(np.array(hits))
    return metrics.with_intervals(statistics, [photos[trial.photo].group for trial in trials])


def fit_bounds(trials: Sequence[Trial], weights: Floats) -> dict[str, list[float]]:
    """For countries and for towns, the ratio that is unlikely and the support that is enough."""

    def quantile(kind: str, share: float) -> float:
        own = [trial for trial in trials if trial.kind == kind]
        truth, _, level = kind.partition("_")
        ratios = [t.ratios.weakest(level) if truth == "true" else t.ratios.support for t in own]
        counts = weights[[trial.photo for trial in own]]
        return float(np.quantile(ratios, share, weights=counts, method="inverted_cdf"))

    bounds = {}
    for level, lies in (("country", ("other_country", "neighbour")), ("town", ("other_town",))):
        kinds = (f"true_{level}", *lies)
        if all(sum(trial.kind == kind for trial in trials) >= 100 for kind in kinds):
            low = min(quantile(kinds[0], _TRUE_CALLED_UNLIKELY[level]), 1 / _LEAST_RATIO)
            high = max(_LEAST_RATIO, *(quantile(lie, 1 - _SUPPORTED[lie]) for lie in lies))
            bounds[level] = [round(low, 4), round(high, 2)]
    return bounds


def _claims_about(
    photo: Labelled, countries: list[str], dice: random.Random
) -> Iterator[tuple[str, Named]]:
    atlas = load_atlas()
    codes = {
        "true_country": photo.country,
        "neighbour": dice.choice(claims.neighbours_of(photo.country)),
    }
    if others := [code for code in countries if code != photo.country]:
        codes["other_country"] = dice.choice(others)
    for kind, code in codes.items():
        yield kind, Named("country", atlas.country_number[code])
    if photo.position is None:
        return
    km = atlas.km_from(*photo.position)
    towns = np.flatnonzero(atlas.in_countries([photo.country]) & (atlas.kind == Kind.TOWN))
    towns = np.unique(atlas.parent[towns])
    if len(towns) and km[nearest := towns[km[towns].argmin()]] <= _TRUE_TOWN_WITHIN_KM:
        yield "true_town", Named("place", int(nearest))
    if len(far := towns[km[towns] > _OTHER_TOWN_BEYOND_KM]):
        # Liars name places that people have heard of.
        [lie] = dice.choices(far.tolist(), (atlas.population[far] + 1).tolist())
        yield "other_town", Named("place", lie)
