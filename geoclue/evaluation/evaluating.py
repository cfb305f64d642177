"""Measures a method on a data set."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from geoclue.atlas.geometry import km_between, to_points
from geoclue.errors import DataError, UsageError
from geoclue.evaluation import claiming, hierarchical, metrics, simulating
from geoclue.evaluation.datasets import Dataset, Labelled
from geoclue.evaluation.metrics import Figure, Outcome
from geoclue.locating.answer import Failure
from geoclue.locating.knowledge import Knowledge
from geoclue.locating.locator import Locator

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
    if method == "hierarchical" and simulate not in (None, "continent", "country"):
        raise UsageError("The hierarchical method can be given only a country or a continent.")
    photos = dataset.photos
    results: Sequence[Outcome | claiming.Trial | Failure]
    if simulate == "claims":
        results = list(claiming.run_trials(locator, photos))
    else:
        typed = simulating.priors_for(simulate, photos)
        understood = {priors: locator.understand(priors) for priors in set(typed)}
        results = list(_METHODS[method](locator, photos, [understood[p] for p in typed]))
    failures = [result for result in results if isinstance(result, Failure)]
    if len(failures) == len(photos):
        first = f"{failures[0].file}: {failures[0].error}"
        raise DataError(f"No photo of {dataset.name} can be read. The first is {first}.")
    if simulate == "claims":
        figures = claiming.summarise([r for r in results if isinstance(r, claiming.Trial)], photos)
    else:
        figures = metrics.summarise([r for r in results if isinstance(r, Outcome)])
    failed = {failure.file for failure in failures}
    return Evaluation(
        dataset=dataset.name,
        encoder=locator.towers.encoder.name,
        method=method,
        given=simulating.GIVEN.get(simulate or ""),
        photos=len(photos) - len(failures),
        groups=len({photo.group for photo in photos if photo.file not in failed}),
        figures=figures,
        failures=failures,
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
        known: np.bincount(atlas.country, known.limits > -np.inf, len(atlas.countries)) > 0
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
