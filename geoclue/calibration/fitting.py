"""Fits a calibration on labelled photos: first the weights, then how much to doubt the result.

Every step returns a new calibration, and changes nothing that it is given.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from geoclue import progress
from geoclue.arrays import Floats, softmax
from geoclue.atlas.geometry import EARTH_RADIUS_KM, to_points
from geoclue.atlas.places import Atlas
from geoclue.calibration import stored, thresholds
from geoclue.calibration.stored import RADIUS_COVERAGE, Calibration, column_name
from geoclue.datasets import trained_on
from geoclue.datasets.dataset import Dataset, Labelled, by_spot, group_weights
from geoclue.encoding import prompts
from geoclue.errors import DataError, Failure
from geoclue.evaluation.evaluation import error_km
from geoclue.evaluation.trials import run_trials
from geoclue.evidence.contract import Evidence
from geoclue.evidence.model import ModelShift
from geoclue.inference.combining import Judgement, Tally
from geoclue.inference.knowledge import Knowledge
from geoclue.locator import Locator
from geoclue.observation import Observation, Observer, PartlyRead
from geoclue.photos.photo import together

LEAST_PHOTOS = 100
_SPANNING = 0.45  # The photos of the United States alone reach about 0.3.
_ROADS_WITH_CLUES = 0.84
# An encoder reads large signs itself, which can leave a fit nothing to give them, or less. But a
# sign never speaks against its own place, and a small one is seen by nothing else.
_LEAST_FOR_WRITING = 0.25
_TEMPERATURES = np.geomspace(0.7, 1.6, 7)
_OVERLAPS, _VIEWS_A_SPOT = (0.4, 0.6, 0.8, 1.0), 4
_MODEL_WEIGHTS = list(product((0.3, 0.45, 0.6, 0.75, 0.9, 1.0, 1.15), (0.0, 0.15, 0.3, 0.5, 0.8)))


def calibrate(
    locator: Locator, datasets: Sequence[Dataset], name: str | None = None
) -> Calibration:
    """Fit on the photos given. Pass the result to a `Locator`, or keep it with `Calibration.save`.

    Photos that the locator's trained model was trained on are left out.
    """
    examples, resources = Examples.read(locator, datasets), locator.resources
    name = stored.name_from(name or " ".join(dataset.name for dataset in datasets))
    standard, general = stored.standard(resources.embedder.encoder, locator.atlas), None
    if not (standard.name and standard.setup == resources.setup) and examples.span(locator.atlas):
        general = examples.fit_doubt(locator.with_calibration(standard).observer)
        general = replace(general, name=f"{name} (general part)")
    # A model decides between its countries, so it leaves little to fit the other weights on.
    observer = locator.observer if resources.trained else None
    if observer is None or set(observer.sources) - observer.weights.fitted - {"model"}:
        observer = examples.unfitted(locator)
        observer = observer.under(examples.fit_weights(observer))
    return replace(examples.fit_doubt(observer), name=name, general=general)


@dataclass(frozen=True)
class Examples:
    """Labelled photos, each with what was read from its file and how much it counts."""

    photos: Sequence[Labelled]
    read_from: dict[str, PartlyRead]
    importance: dict[str, float]
    counts: dict[str, int]

    @classmethod
    def read(cls, locator: Locator, datasets: Sequence[Dataset]) -> Examples:
        _require_enough(sum(len(dataset.photos) for dataset in datasets), "there are {}")
        photos, read_from, importance = (
            list[Labelled](),
            dict[str, PartlyRead](),
            dict[str, float](),
        )
        counts = dict.fromkeys((dataset.name for dataset in datasets), 0)
        for dataset in datasets:
            usable = dict(_usable(locator, dataset))
            # A data set, like a group, counts by the square root of its size.
            weights = group_weights(list(usable))
            share = len(usable) ** 0.5 / (sum(weights) or 1)
            importance |= {p.file: share * w for p, w in zip(usable, weights, strict=True)}
            read_from |= {photo.file: read for photo, read in usable.items()}
            photos += usable
            counts[dataset.name] += len(usable)
        _require_enough(len(photos), "{} are usable")
        return cls(photos, read_from, importance, counts)

    def span(self, atlas: Atlas) -> bool:
        """Whether the photos are spread over the countries about as people's photos are."""
        numbers = [atlas.country_number[photo.country] for photo in self.photos]
        own = np.bincount(numbers, minlength=len(atlas.countries)) / len(numbers)
        usual = np.bincount(atlas.country, atlas.photos + 0.1, len(atlas.countries))
        return bool(np.minimum(own, usual / usual.sum()).sum() >= _SPANNING)

    def unfitted(self, locator: Locator) -> Observer:
        """Where fitting starts: each source with its own weights, and the shown clues counted."""
        vectors = [self.read_from[photo.file].photo.vector for photo in self.photos]
        typical = np.average(vectors, axis=0, weights=self._importance(self.photos))
        resources = locator.resources
        start = Calibration(
            resources.setup,
            clue_sources={name: resources.book(name).revision for name in resources.clue_sources},
            typical_photo=typical.round(4).tolist(),
        )
        return locator.with_calibration(start).observer

    def fit_weights(self, observer: Observer) -> Calibration:
        start = replace(observer.calibration, sources=observer.revisions)
        fitted = start
        for _ in range(2):  # The second round samples places under the first round's weights.
            fitted = replace(start, weights=self._weights(observer.under(fitted)))
        return fitted

    def fit_doubt(self, observer: Observer) -> Calibration:
        fitted = replace(observer.calibration, setup=observer.setup, sources=observer.revisions)
        if "model" in observer.sources:
            fitted = replace(fitted, model_weights=self._model_weights(observer.under(fitted)))
        else:
            fitted = replace(fitted, temperature=self._temperature(observer.under(fitted)))
        observer = observer.under(fitted)
        return replace(
            self.fit_thresholds(observer),
            radius_shares=self._radius_shares(observer),
            clue_bar=self._clue_bar(observer) or fitted.clue_bar,
            overlap=self._overlap(observer),
            fitted_on=dict(self.counts),
        )

    def fit_thresholds(self, observer: Observer) -> Calibration:
        fitted, nothing = observer.calibration, Knowledge(observer.atlas, [])
        judged = ((photo, Judgement(tally, nothing)) for photo, tally in self.tallies(observer))
        trials = list(run_trials(observer.atlas, fitted, self.photos, judged))
        return thresholds.fit(fitted, trials, self._importance(self.photos))

    def tallies(
        self, observer: Observer, photos: Sequence[Labelled] = ()
    ) -> Iterator[tuple[Labelled, Tally]]:
        return (
            (photo, one.tally) for photo, one in self._observed(observer, photos or self.photos)
        )

    def _observed(
        self, observer: Observer, photos: Sequence[Labelled]
    ) -> Iterator[tuple[Labelled, Observation]]:
        """Anew for each step: the evidence of thousands of photos would take gigabytes."""
        found = observer.observe(self.read_from[photo.file] for photo in photos)
        for photo, one in zip(photos, found, strict=True):
            assert isinstance(one, Observation)
            yield photo, one

    def _importance(self, photos: Sequence[Labelled]) -> Floats:
        return np.array([self.importance[photo.file] for photo in photos])

    def _weights(self, observer: Observer) -> dict[str, dict[str, float]]:
        from geoclue.calibration import likelihood

        atlas, random, weights = observer.atlas, np.random.default_rng(0), observer.weights
        points, examples, start = (
            np.asfortranarray(atlas.points, np.float32),
            [],
            dict[str, float](),
        )
        written = set[str]()
        for photo, one in self._observed(observer, self.photos):
            views, km = one.tally.views, None
            evidence = {
                column_name(source, item.column): replace(item, values=views.one_row(item.values))
                for found in (one.readings, weights.expected)
                for source, items in found.items()
                for item in items
                if isinstance(item, Evidence)
            }
            start |= {name: item.weight for name, item in evidence.items()}
            written |= {name for name, item in evidence.items() if item.writing}
            if photo.position:
                cosines = points @ to_points(*photo.position).astype(np.float32)
                km = EARTH_RADIUS_KM * np.arccos(np.clip(cosines, -1, 1))
            # Without the adjustments, which these weights do not scale.
            summed = weights.add_up(one.readings, views).total
            in_country = atlas.in_countries([photo.country])
            sample = likelihood.sample_places(evidence, summed, in_country, km, random)
            scenes = views.scene.kinds[:-1]
            examples.append(likelihood.Example(scenes, *sample, self.importance[photo.file]))
        with progress.task("Fitting the weights"):
            fitted = likelihood.fit_weights(examples, start)
        fitted = np.maximum(
            fitted, [_LEAST_FOR_WRITING if n in written else -np.inf for n in start]
        )
        return {
            scene: {name: round(float(weight), 3) for name, weight in zip(start, row, strict=True)}
            for scene, row in zip(prompts.SCENES, fitted, strict=True)
        }

    def _temperature(self, observer: Observer) -> float:
        """Asking for belief near the true spot sharpens the weights; countries must stay honest."""
        losses = np.zeros(len(_TEMPERATURES))
        inverse = (1 / _TEMPERATURES[:, None]).astype(np.float32)
        for photo, tally in self.tallies(observer):
            in_country = observer.atlas.in_countries([photo.country]).astype(np.float32)
            right = softmax(inverse * tally.total) @ in_country
            losses -= self.importance[photo.file] * np.log(right + 1e-6)
        return round(observer.calibration.temperature * _lowest(_TEMPERATURES, losses), 3)

    def _model_weights(self, observer: Observer) -> list[float]:
        losses = np.zeros(len(_MODEL_WEIGHTS))
        for photo, tally in self.tallies(observer):
            shift, number = tally.shifts["model"], observer.atlas.country_number[photo.country]
            assert isinstance(shift, ModelShift)
            right = [shift.opinion.belief(weights)[number] + 1e-6 for weights in _MODEL_WEIGHTS]
            losses -= self.importance[photo.file] * np.log(right)
        return list(_MODEL_WEIGHTS[losses.argmin()])

    def _radius_shares(self, observer: Observer) -> dict[str, float]:
        """The share of belief that lay closer to the pin than the truth did, 8 times in 10."""
        placed = [photo for photo in self.photos if photo.position]
        if len(placed) < LEAST_PHOTOS:
            progress.notice("Too few photos have coordinates to fit the radius.")
            return observer.calibration.radius_shares
        shares, scenes = [], []
        for photo, tally in self.tallies(observer, placed):
            pin = tally.belief.pin(RADIUS_COVERAGE)
            shares.append(tally.belief.share_within(error_km(photo, pin.lat, pin.lon)))
            scenes.append(tally.views.scene.kinds[:-1])
        weights = self._importance(placed)

        def share(likeness: Floats) -> float:
            # A kind of scene with few photos leans on all the others.
            own = weights * (likeness + LEAST_PHOTOS / len(placed))
            found = np.quantile(shares, RADIUS_COVERAGE, weights=own, method="inverted_cdf")
            return round(float(np.clip(found, 0.05, 0.999)), 3)

        return dict(zip(prompts.SCENES, map(share, np.transpose(scenes)), strict=True))

    def _clue_bar(self, observer: Observer) -> float | None:
        """The score that the best clue reaches for most photos of roads and streets."""
        explainer, best = replace(observer.explainer, books=list(observer.counted.values())), []
        for _, tally in self.tallies(observer):
            if tally.views.scene.street_share > 0.5:
                found = explainer.likeness(tally, tally.belief.countries(1)[0].code)
                best += sorted(score for score, *_ in found)[-1:]
        return (
            round(float(np.quantile(best, 1 - _ROADS_WITH_CLUES)), 4) if len(best) >= 30 else None
        )

    def _overlap(self, observer: Observer) -> float:
        spots = [spot for spot in by_spot(self.photos, _VIEWS_A_SPOT) if len(spot) > 1]
        if len(spots) < LEAST_PHOTOS:
            return observer.calibration.overlap
        photos, numbers, losses = [spot[0] for spot in spots], observer.atlas.country_number, []
        views = ([self.read_from[photo.file].photo for photo in spot] for spot in spots)
        joint = {p.file: PartlyRead(together(own)) for p, own in zip(photos, views, strict=True)}
        for overlap in _OVERLAPS:
            under = observer.under(replace(observer.calibration, overlap=overlap))
            found = replace(self, read_from=joint).tallies(under, photos)
            right = np.array([t.belief.by_country[numbers[photo.country]] for photo, t in found])
            losses.append(-self._importance(photos) @ np.log(right + 1e-6))
        return round(_lowest(np.array(_OVERLAPS), np.array(losses)), 2)


def _usable(locator: Locator, dataset: Dataset) -> Iterator[tuple[Labelled, PartlyRead]]:
    atlas, trained, unusable = locator.atlas, locator.resources.trained, dataset.unusable
    covered = {atlas.countries[number].code for number in np.unique(atlas.country)}
    if seen := trained_on.among(dataset, trained.model) if trained else set():
        progress.notice(f"Leaving out {len(seen):,} photos that the model was trained on.")
    photos = [photo for photo in dataset.photos if photo.file not in seen]
    # Not by the locator's own calibration, which may be the one that is yet to be fitted.
    reader = locator.with_calibration(Calibration(locator.resources.setup))
    for photo, read in zip(photos, reader.read_files([[p.file] for p in photos]), strict=True):
        if isinstance(read, Failure):
            unusable.append(read)
        elif photo.country not in covered:
            unusable.append(Failure(photo.file, "no place is in its country"))
        else:
            yield photo, read
    for failure in unusable:
        progress.notice(f"Leaving out {failure.file}: {failure.error}.")


def _lowest(tried: Floats, losses: Floats) -> float:
    """Where a smooth curve through the losses is lowest."""
    curve = np.polynomial.Polynomial.fit(np.log(tried), losses, min(4, len(tried) - 1))
    finer = np.geomspace(tried[0], tried[-1], 200)
    return float(finer[np.argmin(curve(np.log(finer)))])


def _require_enough(count: int, wording: str) -> None:
    if count < LEAST_PHOTOS:
        raise DataError(
            f"Calibrating needs at least {LEAST_PHOTOS} photos; {wording.format(count)}."
        )
