"""Measures a method on a data set."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from geoclue.atlas.geometry import km_between, to_points
from geoclue.errors import DataError, UsageError
from geoclue.evaluation import hierarchical, metrics, simulating
from geoclue.evaluation.datasets import Dataset, Labelled
from geoclue.evaluation.metrics import Figure, Outcome
from geoclue.locating.answer import Failure
from geoclue.locating.locator import Knowledge, Locator

Method = Literal["geoclue", "hierarchical"]


@dataclass(frozen=True)
class Evaluation:
    dataset: str
    encoder: str
    method: Method
    given: str | None
    """What part of the answer a simulated user gave away."""
    photos: int
    groups: int
    figures: dict[str, Figure]
    failures: list[Failure]
    """Files that could not be read, and that the figures leave out."""

    def to_record(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(
    locator: Locator, dataset: Dataset, method: Method = "geoclue", simulate: str | None = None
) -> Evaluation:
    """Run `method` on every photo; `simulate` names a user who knows part of the truth."""
    if method not in _METHODS:
        raise UsageError(f"There is no method {method!r}; there are {', '.join(_METHODS)}.")
    typed = simulating.priors_for(simulate, dataset.photos)
    understood = {priors: locator.understand(priors) for priors in set(typed)}
    results = list(_METHODS[method](locator, dataset.photos, [understood[p] for p in typed]))
    outcomes = [result for result in results if isinstance(result, Outcome)]
    failures = [result for result in results if isinstance(result, Failure)]
    if not outcomes:
        raise nothing_readable(dataset.name, failures[0])
    return Evaluation(
        dataset=dataset.name,
        encoder=locator.towers.encoder.name,
        method=method,
        given=simulating.GIVEN[simulate] if simulate else None,
        photos=len(outcomes),
        groups=len({outcome.group for outcome in outcomes}),
        figures=metrics.summarise(outcomes),
        failures=failures,
    )


def nothing_readable(dataset: str, first: Failure) -> DataError:
    return DataError(
        f"No photo of {dataset} can be read. The first is {first.file}: {first.error}."
    )


def error_km(photo: Labelled, lat: float, lon: float) -> float:
    if photo.position is None:
        return np.nan
    return float(km_between(to_points(*photo.position), to_points(lat, lon)))


def _by_belief(
    locator: Locator, photos: Sequence[Labelled], knowledge: list[Knowledge]
) -> Iterator[Outcome | Failure]:
    results = locator.weigh([photo.file for photo in photos], knowledge)
    for photo, result in zip(photos, results, strict=True):
        if isinstance(result, Failure):
            yield result
            continue
        countries = result.belief.countries(max(metrics.RANKS))
        pin = result.belief.pin(locator.calibration.radius_share)
        rank = _rank(photo, [country.code for country in countries])
        error = error_km(photo, pin.lat, pin.lon)
        yield Outcome(
            photo.group, photo.country, rank, error, countries[0].probability, pin.radius_km
        )


def _by_recipe(
    locator: Locator, photos: Sequence[Labelled], knowledge: list[Knowledge]
) -> Iterator[Outcome | Failure]:
    atlas = locator.atlas
    countries_left = {
        known: np.bincount(atlas.country, known.log_weights > -np.inf, len(atlas.countries)) > 0
        for known in set(knowledge)
    }
    read, vectors, allowed = [], [], []
    embedded = locator.embed([photo.file for photo in photos])
    for photo, found, known in zip(photos, embedded, knowledge, strict=True):
        if found.vector is None:
            yield Failure(found.file, str(found.error))
        else:
            read.append(photo)
            vectors.append(found.vector)
            allowed.append(countries_left[known])
    located = hierarchical.locate(locator.towers, atlas, np.stack(vectors), allowed) if read else []
    for photo, (ranking, place) in zip(read, located, strict=True):
        error = error_km(photo, atlas.lat[place], atlas.lon[place])
        yield Outcome(photo.group, photo.country, _rank(photo, ranking), error)


def _rank(photo: Labelled, ranking: list[str]) -> float:
    return ranking.index(photo.country) + 1 if photo.country in ranking else np.inf


_METHODS = {"geoclue": _by_belief, "hierarchical": _by_recipe}
