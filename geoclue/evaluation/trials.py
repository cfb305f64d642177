"""Simulated true and false claims: to measure `verify`, and to fit its thresholds."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from geoclue.answers.answer import Verdict
from geoclue.atlas.names import Named
from geoclue.atlas.places import Atlas, Kind, load_atlas
from geoclue.calibration.stored import Calibration
from geoclue.datasets.dataset import Labelled
from geoclue.evaluation import metrics
from geoclue.inference import claims
from geoclue.inference.claims import Claim, Odds, Ratios
from geoclue.inference.combining import Judgement

_TRUE_TOWN_WITHIN_KM, _OTHER_TOWN_BEYOND_KM = 20, 100


@dataclass(frozen=True)
class Trial:
    """One claim about one photo."""

    photo: int
    kind: str
    ratios: Ratios
    verdict: Verdict


def run_trials(
    atlas: Atlas,
    calibration: Calibration,
    photos: Sequence[Labelled],
    results: Iterable[tuple[Labelled, Judgement]],
) -> Iterator[Trial]:
    """On each of `results`. False claims name the countries of `photos`."""
    dice = random.Random(0)
    countries = [photo.country for photo in photos]

    @lru_cache(maxsize=500)
    def claim_of(named: Named) -> Claim:
        return Claim(named, atlas)

    for number, (photo, judged) in enumerate(results):
        odds = Odds(judged)
        for kind, named in _claims_about(photo, countries, dice):
            tested = odds.test(claim_of(named), calibration)[-1]
            yield Trial(number, kind, tested.ratios, tested.verdict)


def summarise(trials: Sequence[Trial], photos: Sequence[Labelled]) -> dict[str, metrics.Figure]:
    statistics = {}
    for kind in ("true_country", "other_country", "neighbour", "true_town", "other_town"):
        for verdict in ("supported", "unlikely"):
            hits = [100.0 * (t.verdict == verdict) if t.kind == kind else np.nan for t in trials]
            if not np.isnan(hits).all():
                statistics[f"{kind}_claims_{verdict}"] = metrics.mean_of(np.array(hits))
    return metrics.with_intervals(statistics, [photos[trial.photo].group for trial in trials])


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
