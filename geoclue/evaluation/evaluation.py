"""Measures a method on a data set."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from geoclue import progress
from geoclue.arrays import Floats
from geoclue.atlas.geometry import km_between, to_points
from geoclue.calibration.stored import Calibration
from geoclue.datasets import trained_on
from geoclue.datasets.dataset import Dataset, Labelled, by_spot
from geoclue.errors import DataError, Failure, UsageError
from geoclue.evaluation import breakdown, hierarchical, metrics, simulated_users, trials
from geoclue.evaluation.breakdown import Breakdown
from geoclue.evaluation.metrics import Figure, Outcome
from geoclue.inference.combining import Judgement
from geoclue.inference.knowledge import Knowledge
from geoclue.locator import Locator
from geoclue.photos.photo import MOST_TOGETHER
from geoclue.photos.views import Framing
from geoclue.reading import Wanted

Method = Literal["geoclue", "hierarchical"]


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
    trained = locator.resources.trained
    _refuse_mixtures(locator, method, simulate, together)
    if trained and (seen := trained_on.among(dataset, trained.model)):
        progress.notice(
            f"The model was trained on {len(seen):,} of these photos; use --split test to be fair."
        )
    spots = by_spot(dataset.photos, MOST_TOGETHER) if together else [[p] for p in dataset.photos]
    photos, files = [spot[0] for spot in spots], [[p.file for p in spot] for spot in spots]
    typed = simulated_users.priors_for(None if simulate == "claims" else simulate, photos)
    understood = {priors: locator.understand(priors) for priors in set(typed)}
    knowledge = {
        photo.file: understood[priors]
        for spot, priors in zip(spots, typed, strict=True)
        for photo in spot
    }
    by_file = {photo.file: photo for photo in dataset.photos}
    wanted = Wanted(Framing(thorough=thorough), tests_claims=simulate == "claims")
    read, failures, outcomes, claimed = list[Labelled](), list[Failure](), [], []

    def judged() -> Iterator[tuple[Labelled, Judgement]]:
        for one in _without(failures, locator.observe_spots(files, wanted, together)):
            read.append(by_file[one.photo.name])
            tally = one.by_picture if simulate == "claims" else one.tally
            yield read[-1], Judgement(tally, knowledge[one.photo.name])

    if method == "hierarchical":
        found = _without(failures, locator.read_files(files, wanted))
        vectors = {one.photo.name: one.photo.vector for one in found}
        read += [by_file[name] for name in vectors]
        known = [knowledge[name] for name in vectors]
        outcomes = _by_recipe(locator, read, np.array([*vectors.values()]), known) if read else []
    elif simulate == "claims":
        claimed = list(trials.run_trials(locator.atlas, locator.calibration, photos, judged()))
    else:
        outcomes = [_by_belief(photo, one, locator.calibration) for photo, one in judged()]
    if not read:
        first = f"{failures[0].file}: {failures[0].error}"
        raise DataError(f"No photo of {dataset.name} can be read. The first is {first}.")
    return Evaluation(
        dataset=dataset.name,
        encoder=locator.resources.embedder.encoder.name,
        model=trained.name if trained else None,
        calibration=(method == "geoclue" and locator.calibration.name) or None,
        method=method,
        given=simulated_users.GIVEN.get(simulate or ""),
        photos=len(read),
        together=together,
        groups=len({photo.group for photo in read}),
        figures=trials.summarise(claimed, read) if claimed else metrics.summarise(outcomes),
        breakdown=breakdown.of(outcomes) if outcomes else None,
        failures=dataset.unusable + failures,
    )


def error_km(photo: Labelled, lat: float, lon: float) -> float:
    if photo.position is None:
        return np.nan
    return float(km_between(to_points(*photo.position), to_points(lat, lon)))


def _by_belief(photo: Labelled, judged: Judgement, calibration: Calibration) -> Outcome:
    countries = judged.belief.countries(max(metrics.RANKS))
    pin = judged.belief.pin(calibration.radius_share(judged.tally.views.scene.kinds))
    outcome = _outcome(photo, [country.code for country in countries], pin.lat, pin.lon)
    return replace(outcome, confidence=countries[0].probability, radius_km=pin.radius_km)


def _refuse_mixtures(locator: Locator, method: str, simulate: str | None, together: bool) -> None:
    if method not in ("geoclue", "hierarchical"):
        raise UsageError(f"There is no method {method!r}; there are geoclue and hierarchical.")
    if method == "hierarchical" and simulate not in (None, "continent", "country"):
        raise UsageError("The hierarchical method can be given only a country or a continent.")
    if method == "hierarchical" and (together or locator.resources.trained):
        raise UsageError("The hierarchical method takes one photo at a time and no trained model.")


def _without[Result](
    failures: list[Failure], results: Iterable[Result | Failure]
) -> Iterator[Result]:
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
    located = hierarchical.locate(locator.resources.embedder, atlas, vectors, allowed)
    return [
        _outcome(photo, ranking, atlas.lat[place], atlas.lon[place])
        for photo, (ranking, place) in zip(photos, located, strict=True)
    ]


def _outcome(photo: Labelled, ranking: list[str], lat: float, lon: float) -> Outcome:
    rank = ranking.index(photo.country) + 1 if photo.country in ranking else np.inf
    return Outcome(photo.group, photo.country, rank, error_km(photo, lat, lon), guess=ranking[0])
