"""Where a method goes wrong: by continent, by confidence, by distance and by pair of countries."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoclue.atlas.places import load_atlas
from geoclue.evaluation.metrics import Outcome, confidence_bins

CURVE_KM = np.geomspace(1, 20_000, 44)
_CONFUSIONS = 10


@dataclass(frozen=True)
class ContinentFigures:
    name: str
    photos: int
    country_top_1: float
    median_km: int | None


@dataclass(frozen=True)
class ConfidenceBin:
    photos: int
    stated: float
    right: float


@dataclass(frozen=True)
class Confusion:
    truth: str
    guess: str
    photos: int


@dataclass(frozen=True)
class Breakdown:
    continents: list[ContinentFigures]
    reliability: list[ConfidenceBin]
    within_km: list[tuple[float, float]]
    """Distances, each with the percentage of photos that were placed within it."""
    confusions: list[Confusion]


def of(outcomes: Sequence[Outcome]) -> Breakdown:
    atlas = load_atlas()
    continent = np.array([atlas.country_by_code(one.country).continent for one in outcomes])
    right = np.array([one.country_rank == 1 for one in outcomes])
    error, stated = np.array([(one.error_km, one.confidence) for one in outcomes]).T
    placed = ~np.isnan(error)

    def figures(name: str) -> ContinentFigures:
        errors = error[(continent == name) & placed]
        own = right[continent == name]
        median = round(float(np.median(errors))) if len(errors) else None
        return ContinentFigures(name, len(own), round(100 * float(own.mean()), 1), median)

    bins = [] if np.isnan(stated).any() else [confidence_bins(stated) == n for n in range(10)]
    wrong = Counter((one.country, one.guess) for one in outcomes if one.country_rank != 1)
    return Breakdown(
        [figures(name) for name, _ in Counter(continent.tolist()).most_common()],
        [
            ConfidenceBin(int(b.sum()), *(round(float(v[b].mean()), 3) for v in (stated, right)))
            for b in bins
            if b.any()
        ],
        [
            (round(float(km), 1), round(100 * float(np.mean(error[placed] <= km)), 1))
            for km in CURVE_KM
            if placed.any()
        ],
        [
            Confusion(atlas.country_by_code(truth).name, atlas.country_by_code(guess).name, count)
            for (truth, guess), count in wrong.most_common(_CONFUSIONS)
        ],
    )
