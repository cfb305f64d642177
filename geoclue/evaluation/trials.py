"""Simulated true and false claims: to measure `verify`, and to fit its thresholds."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from geoclue.answers.answer import Verdict
from geoclue.atlas.geometry import km_between, to_points
from geoclue.atlas.names import Named
from geoclue.atlas.places import Atlas, Kind, load_atlas
from geoclue.calibration.stored import Calibration
from geoclue.datasets.dataset import Labelled
from geoclue.evaluation import metrics
from geoclue.inference import claims
from geoclue.inference.claims import Claim
from geoclue.inference.combining import Judgement
from geoclue.inference.verdicts import LEAST_RATIO, Judge

_TRUE_TOWN_WITHIN_KM, _OTHER_TOWN_BEYOND_KM = 20, 100
_KINDS = """true_country other_country neighbour best_wrong_country true_town other_town
best_wrong_town true_sight other_sight best_wrong_sight""".split()
_AT_SIGHT_KM, _OTHER_SIGHT_KM = 0.5, (2, 15)
_LIES_TRIED, _TOWN_KM = 3, 25


@dataclass(frozen=True)
class Trial:
    """One claim about one photo."""

    photo: int
    kind: str
    verdict: Verdict
    fit: float
    support: float
    """What the two thresholds are held against."""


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
        judge = Judge(judged, calibration)
        for kind, named in (
            *_claims_about(photo, countries, dice),
            *_best_lies(photo, judged),
            *_about_sights(photo, judged, dice),
        ):
            tested = judge.test(claim_of(named))[-1]
            is_shown = tested.weighing.ratio >= LEAST_RATIO
            yield Trial(number, kind, tested.verdict, tested.fit, tested.support * is_shown)


def summarise(trials: Sequence[Trial], photos: Sequence[Labelled]) -> dict[str, metrics.Figure]:
    statistics = {}
    for kind in _KINDS:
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


def _best_lies(photo: Labelled, judged: Judgement) -> Iterator[tuple[str, Named]]:
    """The wrong country and town that have the most belief, as a liar with geoclue would choose."""
    belief, shipped = judged.belief, load_atlas()
    for code in [one.code for one in belief.countries(2) if one.code != photo.country][:1]:
        yield "best_wrong_country", Named("country", shipped.country_number[code])
    if photo.position is None:
        return
    atlas, towns = belief.atlas, {}
    left = belief.probabilities * (atlas.km_from(*photo.position) > _OTHER_TOWN_BEYOND_KM)
    may_be = (shipped.kind == Kind.TOWN) & (
        shipped.km_from(*photo.position) > _OTHER_TOWN_BEYOND_KM
    )
    for _ in range(_LIES_TRIED):
        if not left[place := int(left.argmax())]:
            break
        km = shipped.km_from(atlas.lat[place], atlas.lon[place])
        near = np.flatnonzero(may_be & (km <= _TOWN_KM) & (shipped.country == atlas.country[place]))
        left[place] = 0
        if len(near):
            town = Named("place", int(near[shipped.population[near].argmax()]))
            towns[town] = belief.probabilities @ (inside := town.covers(atlas))
            left[inside] = 0
    if towns:
        yield "best_wrong_town", max(towns, key=towns.__getitem__)


def _about_sights(
    photo: Labelled, judged: Judgement, dice: random.Random
) -> Iterator[tuple[str, Named]]:
    """For a photo that was taken at a sight: that one, another nearby, and the likeliest other."""
    atlas = load_atlas()
    if photo.position is None or judged.belief.atlas.key != atlas.key:
        return
    sights = np.flatnonzero(atlas.is_sight)
    km = km_between(atlas.points[sights], to_points(*photo.position))
    if km.min() > _AT_SIGHT_KM:
        return
    yield "true_sight", Named("place", int(sights[km.argmin()]))
    others = km > _OTHER_SIGHT_KM[0]
    if len(near := sights[others & (km < _OTHER_SIGHT_KM[1])]):
        yield "other_sight", Named("place", int(dice.choice(near.tolist())))
    yield (
        "best_wrong_sight",
        Named("place", int(sights[(judged.belief.probabilities[sights] * others).argmax()])),
    )
