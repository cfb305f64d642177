"""Fits a calibration on labelled photos: first the weights, then how much to doubt the result."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from geoclue import progress
from geoclue.arrays import Floats, softmax
from geoclue.atlas.geometry import EARTH_RADIUS_KM, to_points
from geoclue.errors import DataError, Failure
from geoclue.evaluation import claiming, trained_on
from geoclue.evaluation.datasets import Dataset, Labelled, by_spot
from geoclue.evaluation.evaluating import error_km
from geoclue.locating import calibration, prompts, together
from geoclue.locating.answering import Answerer
from geoclue.locating.calibration import RADIUS_COVERAGE, Calibration
from geoclue.locating.locator import Locator
from geoclue.locating.together import Seen
from geoclue.locating.weighed import Weighed

LEAST_PHOTOS = 100
_SPANNING = 0.45  # The photos of the United States alone reach about 0.3.
_ROADS_WITH_CLUES = 0.84
_TEMPERATURES = np.geomspace(0.7, 1.6, 7)
_OVERLAPS, _VIEWS_A_SPOT = (0.4, 0.6, 0.8, 1.0), 4
_MODEL_WEIGHTS = list(product((0.3, 0.45, 0.6, 0.75, 0.9, 1.0, 1.15), (0.0, 0.15, 0.3, 0.5, 0.8)))


def calibrate(
    locator: Locator, datasets: Sequence[Dataset], name: str | None = None
) -> Calibration:
    """Fit on the photos given, and make `locator` use the result. `Calibration.save` keeps it.

    Photos that the locator's trained model was trained on are left out.
    """
    fitting = Fitting(locator, datasets)
    name = calibration.name_from(name or " ".join(dataset.name for dataset in datasets))
    standard = calibration.standard(locator.towers.encoder, locator.atlas)
    # A model decides between its countries, so it leaves little to fit the other weights on.
    start = locator.calibration if locator.trained and locator.calibration.fitted_on else None
    general = None
    if not (standard.name and standard.setup == locator.setup) and fitting.spans_the_atlas():
        locator.use(standard)
        general = replace(fitting.fit_doubt(), name=f"{name} (general part)")
    if start:
        locator.use(start)
    else:
        fitting.fit_weights()
    locator.use(replace(fitting.fit_doubt(), name=name, general=general))
    return locator.calibration


class Fitting:
    """Each step makes the locator use its result."""

    def __init__(self, locator: Locator, datasets: Sequence[Dataset]) -> None:
        _require_enough(sum(len(dataset.photos) for dataset in datasets), "there are {}")
        self._locator, self._seen = locator, dict[str, Seen]()
        self._photos, self._weights = list[Labelled](), dict[str, float]()
        self._counts: Counter[str] = Counter()
        for dataset in datasets:
            kept = list(self._usable(dataset))
            # Neither a prolific photographer nor the largest data set may decide the fit.
            sizes = Counter(photo.group for photo in kept)
            share = len(kept) ** 0.5 / (sum(size**0.5 for size in sizes.values()) or 1)
            self._weights |= {photo.file: share * sizes[photo.group] ** -0.5 for photo in kept}
            self._photos += kept
            self._counts[dataset.name] += len(kept)
        _require_enough(len(self._photos), "{} are usable")

    def spans_the_atlas(self) -> bool:
        """Whether the photos are spread over the countries about as people's photos are."""
        atlas = self._locator.atlas
        numbers = np.array([atlas.country_number[photo.country] for photo in self._photos])
        own = np.bincount(numbers, minlength=len(atlas.countries)) / len(numbers)
        usual = np.bincount(atlas.country, atlas.photos + 0.1, len(atlas.countries))
        return bool(np.minimum(own, usual / usual.sum()).sum() >= _SPANNING)

    def fit_weights(self) -> None:
        locator = self._locator
        vectors = [self._seen[photo.file][0].vector for photo in self._photos]
        typical = np.average(vectors, axis=0, weights=self._weights_of(self._photos))
        start = replace(
            calibration.unfitted(locator.towers.encoder, locator.atlas),
            clue_sources={source: locator.book(source).revision for source in locator.clue_sources},
            typical_photo=typical.round(4).tolist(),
        )
        locator.use(start)
        for _ in range(2):  # The second round samples places under the first round's weights.
            self._change(weights=self._fitted_weights(start))

    def fit_doubt(self) -> Calibration:
        locator = self._locator
        self._change(setup=locator.setup, uses_street_head=locator.street_head is not None)
        if locator.trained:
            self._change(model_weights=self._model_weights())
        else:
            self._change(temperature=self._temperature())
        trials = list(claiming.run_trials(locator, self._photos, self._weigh(self._photos)))
        self._change(
            radius_shares=self._radius_shares(),
            verdicts=claiming.fit_bounds(trials, self._weights_of(self._photos)),
            clue_bar=self._clue_bar() or locator.calibration.clue_bar,
            overlap=self._overlap(),
            fitted_on=dict(self._counts),
        )
        return locator.calibration

    def _usable(self, dataset: Dataset) -> Iterator[Labelled]:
        locator, photos = self._locator, dataset.photos
        covered = {locator.atlas.countries[n].code for n in np.unique(locator.atlas.country)}
        if locator.trained:
            seen_before = trained_on.among(dataset, locator.trained.model)
            photos = [photo for photo in photos if photo.file not in seen_before]
            if count := len(dataset.photos) - len(photos):
                progress.notice(f"Leaving out {count:,} photos that the model was trained on.")
        unusable = dataset.unusable
        for photo, seen in zip(photos, locator.embed([p.file for p in photos]), strict=True):
            if isinstance(seen, Failure):
                unusable.append(seen)
            elif photo.country not in covered:
                unusable.append(Failure(photo.file, "no place is in its country"))
            else:
                self._seen[photo.file] = seen
                yield photo
        for failure in unusable:
            progress.notice(f"Leaving out {failure.file}: {failure.error}.")

    def _change(self, **values: Any) -> None:
        self._locator.use(replace(self._locator.calibration, **values))

    def _weights_of(self, photos: Sequence[Labelled]) -> Floats:
        return np.array([self._weights[photo.file] for photo in photos])

    def _weigh(
        self, photos: Sequence[Labelled], seen: Sequence[Seen] = ()
    ) -> Iterator[tuple[Labelled, Weighed]]:
        nothing = self._locator.understand()
        pairs = ((one, nothing) for one in seen or [self._seen[photo.file] for photo in photos])
        for photo, weighed in zip(photos, self._locator.weigh_seen(pairs), strict=True):
            assert not isinstance(weighed, Failure)
            yield photo, weighed

    def _fitted_weights(self, start: Calibration) -> dict[str, dict[str, float]]:
        from geoclue.evaluation import fitting

        atlas, random = self._locator.atlas, np.random.default_rng(0)
        weigher, points = self._locator.weigher, np.asfortranarray(atlas.points, np.float32)
        examples = []
        for photo, weighed in self._weigh(self._photos):
            own, km = weighed.evidence, None
            evidence = own.items + weigher.reader.background
            if photo.position:
                cosines = points @ to_points(*photo.position).astype(np.float32)
                km = EARTH_RADIUS_KM * np.arccos(np.clip(cosines, -1, 1))
            # Without a trained model's part, which these weights do not scale.
            summed = weigher.scales.background(own) + weigher.scales.total(own)
            in_country = atlas.in_countries([photo.country])
            sample = fitting.sample_places(evidence, summed, in_country, km, random)
            examples.append(fitting.Example(own.scenes[:-1], *sample, self._weights[photo.file]))
        names = [item.name for item in evidence]
        first = next(iter(start.weights.values()))
        with progress.task("Fitting the weights"):
            fitted = fitting.fit_weights(examples, np.array([first.get(name, 0) for name in names]))
        return {
            scene: {name: round(float(weight), 3) for name, weight in zip(names, row, strict=True)}
            for scene, row in zip(prompts.SCENES, fitted, strict=True)
        }

    def _temperature(self) -> float:
        """Asking for belief near the true spot sharpens the weights; countries must stay honest."""
        losses = np.zeros(len(_TEMPERATURES))
        inverse = (1 / _TEMPERATURES[:, None]).astype(np.float32)
        for photo, weighed in self._weigh(self._photos):
            in_country = self._locator.atlas.in_countries([photo.country]).astype(np.float32)
            right = softmax(inverse * weighed.unaided) @ in_country
            losses -= self._weights[photo.file] * np.log(right + 1e-6)
        return round(self._locator.calibration.temperature * _lowest(_TEMPERATURES, losses), 3)

    def _model_weights(self) -> list[float]:
        losses = np.zeros(len(_MODEL_WEIGHTS))
        for photo, weighed in self._weigh(self._photos):
            assert weighed.model
            number = self._locator.atlas.country_number[photo.country]
            beliefs = (weighed.model.belief(w) for w in _MODEL_WEIGHTS)
            losses -= self._weights[photo.file] * np.log([b[number] + 1e-6 for b in beliefs])
        return list(_MODEL_WEIGHTS[losses.argmin()])

    def _radius_shares(self) -> dict[str, float]:
        """The share of belief that lay closer to the pin than the truth did, 8 times in 10."""
        placed = [photo for photo in self._photos if photo.position]
        if len(placed) < LEAST_PHOTOS:
            progress.notice("Too few photos have coordinates to fit the radius.")
            return self._locator.calibration.radius_shares
        shares, scenes = [], []
        for photo, weighed in self._weigh(placed):
            pin = weighed.belief.pin(RADIUS_COVERAGE)
            shares.append(weighed.belief.share_within(error_km(photo, pin.lat, pin.lon)))
            scenes.append(weighed.evidence.scenes[:-1])
        weights = self._weights_of(placed)

        def share(likeness: Floats) -> float:
            # A kind of scene with few photos leans on all the others.
            own = weights * (likeness + LEAST_PHOTOS / len(placed))
            found = np.quantile(shares, RADIUS_COVERAGE, weights=own, method="inverted_cdf")
            return round(float(np.clip(found, 0.05, 0.999)), 3)

        return dict(zip(prompts.SCENES, map(share, np.transpose(scenes)), strict=True))

    def _clue_bar(self) -> float | None:
        """The score that the best clue reaches for most photos of roads and streets."""
        answerer, best = Answerer(self._locator, self._locator.weigher.reader.clue_books), []
        for _, weighed in self._weigh(self._photos):
            if weighed.evidence.street_share > 0.5:
                leader = weighed.belief.countries(1)[0].code
                best += [
                    m.score for m in answerer.matcher(weighed).matches(answerer.books, leader)[:1]
                ]
        return (
            round(float(np.quantile(best, 1 - _ROADS_WITH_CLUES)), 4) if len(best) >= 30 else None
        )

    def _overlap(self) -> float:
        start = self._locator.calibration.overlap
        spots = [spot for spot in by_spot(self._photos, _VIEWS_A_SPOT) if len(spot) > 1]
        if len(spots) < LEAST_PHOTOS:
            return start
        seen = [together.merged([self._seen[photo.file] for photo in spot]) for spot in spots]
        numbers, losses = self._locator.atlas.country_number, []
        for overlap in _OVERLAPS:
            self._change(overlap=overlap)
            results = self._weigh(photos := [spot[0] for spot in spots], seen)
            right = np.array([w.belief.by_country[numbers[photo.country]] for photo, w in results])
            losses.append(-self._weights_of(photos) @ np.log(right + 1e-6))
        return round(_lowest(np.array(_OVERLAPS), np.array(losses)), 2)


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
