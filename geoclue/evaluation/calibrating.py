"""Fits a calibration on labelled photos: the weights, then the temperature, then the thresholds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from geoclue import progress
from geoclue.arrays import Floats, softmax
from geoclue.atlas.geometry import EARTH_RADIUS_KM, to_points
from geoclue.errors import DataError
from geoclue.evaluation import claiming
from geoclue.evaluation.datasets import Dataset, Labelled
from geoclue.evaluation.evaluating import error_km
from geoclue.locating import calibration, prompts
from geoclue.locating.answer import Failure
from geoclue.locating.answering import Answerer
from geoclue.locating.calibration import RADIUS_COVERAGE, Calibration
from geoclue.locating.locator import Locator
from geoclue.locating.weighed import Weighed

LEAST_PHOTOS = 100
_ROADS_WITH_CLUES = 0.84
_TEMPERATURES = np.geomspace(0.7, 1.6, 7)


def calibrate(locator: Locator, datasets: Sequence[Dataset]) -> Calibration:
    """Fit on every photo given, and make `locator` use the result. `Calibration.save` keeps it."""
    photos, vectors, weights, counts = _usable(locator, datasets)
    start = calibration.unfitted(locator.towers.encoder, locator.atlas)
    revisions = {source: locator.book(source).revision for source in locator.clue_sources}
    typical = np.average(vectors, axis=0, weights=weights).round(4).tolist()
    start = replace(start, clue_sources=revisions, typical_photo=typical)
    locator.use(start)
    for _ in range(2):  # The second round samples places under the first round's weights.
        locator.use(replace(start, weights=_fit_weights(locator, photos, weights, start)))
    locator.use(
        replace(locator.calibration, temperature=_fit_temperature(locator, photos, weights))
    )
    trials = [t for t in claiming.run_trials(locator, photos) if isinstance(t, claiming.Trial)]
    locator.use(
        replace(
            locator.calibration,
            radius_share=_fit_radius(locator, photos, weights),
            verdicts=claiming.fit_bounds(trials, weights),
            clue_bar=_fit_clue_bar(locator, photos),
            fitted_on=counts,
        )
    )
    return locator.calibration


def _usable(
    locator: Locator, datasets: Sequence[Dataset]
) -> tuple[list[Labelled], Floats, Floats, dict[str, int]]:
    """The photos to fit on, their vectors, how much each counts, and how many each set gave."""
    if (total := sum(len(dataset.photos) for dataset in datasets)) < LEAST_PHOTOS:
        raise DataError(f"Calibrating needs at least {LEAST_PHOTOS} photos; there are {total}.")
    covered = {locator.atlas.countries[number].code for number in np.unique(locator.atlas.country)}
    photos: list[Labelled] = []
    vectors = []
    weights: list[float] = []
    counts: Counter[str] = Counter()
    for dataset in datasets:
        kept = []
        embedded = locator.embed([photo.file for photo in dataset.photos])
        for photo, found in zip(dataset.photos, embedded, strict=True):
            problem = found.error or (photo.country not in covered and "no place is in its country")
            if problem:
                progress.notice(f"Leaving out {photo.file}: {problem}.")
            else:
                kept.append(photo)
                vectors.append(found.vector)
        # Neither a prolific photographer nor the largest data set may decide the fit.
        sizes = Counter(photo.group for photo in kept)
        own = [sizes[photo.group] ** -0.5 for photo in kept]
        share = len(kept) ** 0.5 / (sum(own) or 1)
        photos += kept
        weights += [weight * share for weight in own]
        counts[dataset.name] += len(kept)
    if len(photos) < LEAST_PHOTOS:
        raise DataError(
            f"Calibrating needs at least {LEAST_PHOTOS} photos; {len(photos)} are usable."
        )
    return photos, np.array(vectors), np.array(weights), dict(counts)


def _weigh(locator: Locator, photos: list[Labelled]) -> Iterator[tuple[Labelled, Weighed]]:
    results = locator.weigh([photo.file for photo in photos], [locator.understand()] * len(photos))
    for photo, result in zip(photos, results, strict=True):
        if isinstance(result, Failure):
            raise DataError(f"{result.file} changed while calibrating: {result.error}.")
        yield photo, result


def _fit_weights(
    locator: Locator, photos: list[Labelled], weights: Floats, start: Calibration
) -> dict[str, dict[str, float]]:
    from geoclue.evaluation import fitting

    atlas, random = locator.atlas, np.random.default_rng(0)
    points = np.asfortranarray(atlas.points, np.float32)
    examples = []
    for (photo, weighed), weight in zip(_weigh(locator, photos), weights, strict=True):
        evidence = weighed.evidence.items + locator.reader.background
        km = None
        if photo.position:
            cosines = points @ to_points(*photo.position).astype(np.float32)
            km = EARTH_RADIUS_KM * np.arccos(np.clip(cosines, -1, 1))
        in_country = atlas.country == atlas.country_number[photo.country]
        sample = fitting.sample_places(evidence, weighed.unaided, in_country, km, random)
        examples.append(fitting.Example(weighed.evidence.scenes[:-1], *sample, weight))
    names = [item.name for item in evidence]
    first = next(iter(start.weights.values()))
    with progress.task("Fitting the weights"):
        fitted = fitting.fit_weights(examples, np.array([first.get(name, 0) for name in names]))
    return {
        scene: {name: round(float(weight), 3) for name, weight in zip(names, row, strict=True)}
        for scene, row in zip(prompts.SCENES, fitted, strict=True)
    }


def _fit_temperature(locator: Locator, photos: list[Labelled], weights: Floats) -> float:
    """Asking for belief near the true spot sharpens the weights; the countries must stay honest."""
    atlas = locator.atlas
    losses = np.zeros(len(_TEMPERATURES))
    inverse = (1 / _TEMPERATURES[:, None]).astype(np.float32)
    for (photo, weighed), weight in zip(_weigh(locator, photos), weights, strict=True):
        in_country = (atlas.country == atlas.country_number[photo.country]).astype(np.float32)
        losses -= weight * np.log(softmax(inverse * weighed.unaided) @ in_country + 1e-6)
    curve = np.polynomial.Polynomial.fit(np.log(_TEMPERATURES), losses, 4)
    finer = np.geomspace(_TEMPERATURES[0], _TEMPERATURES[-1], 200)
    return round(float(finer[np.argmin(curve(np.log(finer)))]), 3)


def _fit_radius(locator: Locator, photos: list[Labelled], weights: Floats) -> float:
    """The share of belief that lay closer to the pin than the truth did, 8 times in 10."""
    placed = np.array([photo.position is not None for photo in photos])
    if placed.sum() < LEAST_PHOTOS:
        progress.notice(
            "Too few photos have coordinates to fit the radius; it holds 80% of belief."
        )
        return RADIUS_COVERAGE
    shares = []
    for photo, weighed in _weigh(locator, [photo for photo in photos if photo.position]):
        pin = weighed.belief.pin(RADIUS_COVERAGE)
        shares.append(weighed.belief.share_within(error_km(photo, pin.lat, pin.lon)))
    share = np.quantile(shares, RADIUS_COVERAGE, weights=weights[placed], method="inverted_cdf")
    return round(float(np.clip(share, 0.05, 0.999)), 3)


def _fit_clue_bar(locator: Locator, photos: list[Labelled]) -> float | None:
    """The score that the best clue reaches for most photos of roads and streets."""
    answerer = Answerer(locator, locator.reader.clue_books, top=1)
    roads, best = [list(prompts.SCENES).index(scene) for scene in ("road", "street")], []
    for _, weighed in _weigh(locator, photos):
        if weighed.evidence.scenes.argmax() in roads:
            leader = weighed.belief.countries(1)[0].code
            matches = answerer.matcher(weighed).matches(answerer.books, leader)
            best += [match.score for match in matches[:1]]
    return round(float(np.quantile(best, 1 - _ROADS_WITH_CLUES)), 4) if len(best) >= 30 else None
