"""Measures a method on a data set."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, TypeVar

import numpy as np

from geoclue import progress
from geoclue.arrays import Floats
from geoclue.atlas.geometry import km_between, to_points
from geoclue.errors import DataError, Failure, UsageError
from geoclue.evaluation import breakdown, claiming, hierarchical, metrics, simulating, trained_on
from geoclue.evaluation.breakdown import Breakdown
from geoclue.evaluation.datasets import Dataset, Labelled, by_spot
from geoclue.evaluation.metrics import Figure, Outcome
from geoclue.locating.calibration import Calibration
from geoclue.locating.knowledge import Knowledge
from geoclue.locating.locator import Locator
from geoclue.locating.together import MOST_FILES
from geoclue.locating.weighed import Weighed
from geoclue.photos.views import Framing

Method = Literal["geoclue", "hierarchical"]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Evaluation:
    dataset: str
    encoder: str
    model: str | None
    calibration: str | None
    method: Method
    given: str | None
    """What part of the answer a simulated user gave away."""
    photos: int
    """With `together`, spots."""
    together: bool
    groups: int
    figures: dict[str, Figure]
    breakdown: Breakdown | None
    """None for simulated claims."""
    failures: list[Failure]
    """Rows and files that could not be used, and that the figures leave out."""

    def to_record(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(
    locator: Locator,
    dataset: Dataset,
    method: Method = "geoclue",
    simulate: str | None = None,
    *,
    together: bool = False,
    thorough: bool = False,
) -> Evaluation:
    """Run `method` on every photo, or with `together` on every spot's photos as one.

    `simulate` names a user who knows part of the truth.
    """
    _refuse_mixtures(locator, method, simulate, together)
    if locator.trained and (seen := trained_on.among(dataset, locator.trained.model)):
        progress.notice(
            f"The model was trained on {len(seen):,} of these photos; use --split test to be fair."
        )
    spots = by_spot(dataset.photos, MOST_FILES) if together else [[p] for p in dataset.photos]
    photos, files = [spot[0] for spot in spots], [[p.file for p in spot] for spot in spots]
    typed = simulating.priors_for(None if simulate == "claims" else simulate, photos)
    understood = {priors: locator.understand(priors) for priors in set(typed)}
    knowledge, framing = [understood[priors] for priors in typed], Framing(thorough=thorough)
    failures: list[Failure] = []
    by_file = {photo.file: photo for photo in dataset.photos}
    read: list[Labelled] = []

    def labelled(results: Iterable[Weighed | Failure]) -> Iterator[tuple[Labelled, Weighed]]:
        for weighed in _without(failures, results):
            read.append(by_file[weighed.photo.file])
            yield read[-1], weighed

    outcomes, trials = [], []
    if method == "hierarchical":
        embedded = _without(failures, locator.embed([photo.file for photo in photos], framing))
        vectors = {seen[0].file: seen[0].vector for seen in embedded}
        read += [photo for photo in photos if photo.file in vectors]
        known = [k for photo, k in zip(photos, knowledge, strict=True) if photo.file in vectors]
        outcomes = (
            _by_recipe(locator, read, np.array(list(vectors.values())), known) if read else []
        )
    else:
        results = labelled(locator.weigh(files, knowledge, framing, together))
        if simulate == "claims":
            trials = list(claiming.run_trials(locator, photos, results))
        else:
            outcomes = [
                _by_belief(photo, weighed, locator.calibration) for photo, weighed in results
            ]
    if not read:
        first = f"{failures[0].file}: {failures[0].error}"
        raise DataError(f"No photo of {dataset.name} can be read. The first is {first}.")
    return Evaluation(
        dataset=dataset.name,
        encoder=locator.towers.encoder.name,
        model=locator.trained.name if locator.trained else None,
        calibration=(method == "geoclue" and locator.calibration.name) or None,
        method=method,
        given=simulating.GIVEN.get(simulate or ""),
        photos=len(read),
        together=together,
        groups=len({photo.group for photo in read}),
        figures=claiming.summarise(trials, read) if trials else metrics.summarise(outcomes),
        breakdown=breakdown.of(outcomes) if outcomes else None,
        failures=dataset.unusable + failures,
    )


def error_km(photo: Labelled, lat: float, lon: float) -> float:
    if photo.position is None:
        return np.nan
    return float(km_between(to_points(*photo.position), to_points(lat, lon)))


def _by_belief(photo: Labelled, weighed: Weighed, calibration: Calibration) -> Outcome:
    countries = weighed.belief.countries(max(metrics.RANKS))
    pin = weighed.belief.pin(calibration.radius_share(weighed.evidence.scenes))
    outcome = _outcome(photo, [country.code for country in countries], pin.lat, pin.lon)
    return replace(outcome, confidence=countries[0].probability, radius_km=pin.radius_km)


def _refuse_mixtures(locator: Locator, method: str, simulate: str | None, together: bool) -> None:
    if method not in ("geoclue", "hierarchical"):
        raise UsageError(f"There is no method {method!r}; there are geoclue and hierarchical.")
    if method == "hierarchical" and simulate not in (None, "continent", "country"):
        raise UsageError("The hierarchical method can be given only a country or a continent.")
    if method == "hierarchical" and (together or locator.trained):
        raise UsageError("The hierarchical method takes one photo at a time and no trained model.")


def _without(failures: list[Failure], results: Iterable[Result | Failure]) -> Iterator[Result]:
    for result in results:
        if isinstance(result, Failure):
            failures.append(result)
        else:
            yield result


def _by_recipe(
    locator: Locator, photos: Sequence[Labelled], vectors: Floats, knowledge: list[Knowledge]
) -> list[Outcome]:
    atlas = locator.atlas
    countries_left = {
        known: np.bincount(atlas.country, known.limits > -np.inf, len(atlas.countries)) > 0
        for known in set(knowledge)
    }
    allowed = [countries_left[known] for known in knowledge]
    located = hierarchical.locate(locator.towers, atlas, vectors, allowed)
    return [
        _outcome(photo, ranking, atlas.lat[place], atlas.lon[place])
        for photo, (ranking, place) in zip(photos, located, strict=True)
    ]


def _outcome(photo: Labelled, ranking: list[str], lat: float, lon: float) -> Outcome:
    rank = ranking.index(photo.country) + 1 if photo.country in ranking else np.inf
    return Outcome(photo.group, photo.country, rank, error_km(photo, lat, lon), guess=ranking[0])
