"""Accuracy figures, with intervals drawn by group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from geoclue.arrays import Floats, Ints

THRESHOLDS_KM = (1, 25, 200, 750, 2500)
RANKS = (1, 5, 10)
_GEOSCORE_KM = 1492.7
_DRAWS = 1000


@dataclass(frozen=True)
class Outcome:
    """How one photo went. A figure that does not apply is not a number."""

    group: str
    country: str
    country_rank: float
    """From 1; infinite if the true country was not among those named."""
    error_km: float = np.nan
    confidence: float = np.nan
    radius_km: float = np.nan
    guess: str = ""


@dataclass(frozen=True)
class Figure:
    """A value and its 95% interval, which is None for a single group."""

    value: float
    low: float | None
    high: float | None


Statistic = Callable[[Floats], float]
"""From how many times each photo counts."""


def geoscore(error_km: Any) -> Any:
    return 5000 * np.exp(-error_km / _GEOSCORE_KM)


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Figure]:
    error, rank, confidence, radius = (
        np.array([getattr(outcome, name) for outcome in outcomes], float)
        for name in ("error_km", "country_rank", "confidence", "radius_km")
    )
    placed, right = ~np.isnan(error), rank == 1
    statistics: dict[str, Statistic] = {}
    if placed.any():
        for km in THRESHOLDS_KM:
            statistics[f"within_{km}_km"] = mean_of(np.where(placed, 100.0 * (error <= km), np.nan))
        statistics["median_km"] = _median_of(error)
        statistics["geoscore"] = mean_of(geoscore(error))
    for count in RANKS:
        statistics[f"country_top_{count}"] = mean_of(100.0 * (rank <= count))
    statistics["country_top_1_averaged"] = _by_country(outcomes, right)
    if not np.isnan(confidence).all():
        statistics["calibration_error"] = _calibration_error(confidence, right)
        statistics["given_90_or_more"] = mean_of(100.0 * (sure := confidence >= 0.9))
        if sure.any():
            statistics["right_of_those"] = mean_of(np.where(sure, 100.0 * right, np.nan))
    if not np.isnan(error + radius).all():
        statistics["within_radius"] = mean_of(np.where(placed, 100.0 * (error <= radius), np.nan))
        statistics["radius_under_100_km"] = mean_of(100.0 * (radius < 100))
    return with_intervals(statistics, [outcome.group for outcome in outcomes])


def with_intervals(statistics: dict[str, Statistic], groups: Sequence[str]) -> dict[str, Figure]:
    """Whole groups are resampled: photos of one photographer or area are not independent."""
    names, group_of = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(0)
    drawn = []
    with np.errstate(invalid="ignore"):  # A draw may miss every photo that a figure applies to.
        for _ in range(_DRAWS if len(names) > 1 else 0):
            times = np.bincount(random.integers(len(names), size=len(names)), minlength=len(names))
            counts = times[group_of].astype(float)
            drawn.append([statistic(counts) for statistic in statistics.values()])
    bounds = np.nanpercentile(drawn, [2.5, 97.5], axis=0).T.round(3).tolist() if drawn else None
    return {
        name: Figure(
            round(statistic(np.ones(len(groups))), 3), *(bounds[n] if bounds else [None] * 2)
        )
        for n, (name, statistic) in enumerate(statistics.items())
    }


def mean_of(values: Floats) -> Statistic:
    applies, filled = (~np.isnan(values)).astype(float), np.nan_to_num(values)
    return lambda counts: float(counts @ filled / (counts @ applies))


def confidence_bins(confidence: Floats) -> Ints:
    return np.minimum(confidence * 10, 9).astype(int)


def _median_of(values: Floats) -> Statistic:
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]

    def median(counts: Floats) -> float:
        below = np.cumsum(counts[order])
        if not below[-1]:
            return np.nan
        middle = np.searchsorted(below, [(below[-1] + 1) // 2, below[-1] // 2 + 1])
        return float(values[order[middle]].mean())

    return median


def _by_country(outcomes: Sequence[Outcome], right: np.typing.NDArray[np.bool_]) -> Statistic:
    _, country_of = np.unique([outcome.country for outcome in outcomes], return_inverse=True)
    return lambda counts: float(
        100 * np.nanmean(np.bincount(country_of, counts * right) / np.bincount(country_of, counts))
    )


def _calibration_error(confidence: Floats, right: np.typing.NDArray[np.bool_]) -> Statistic:
    """The mean gap between stated and true accuracy of the leading country, over ten bins."""
    bins = confidence_bins(confidence)
    gaps = confidence - right
    return lambda counts: float(np.abs(np.bincount(bins, counts * gaps)).sum() / counts.sum())
