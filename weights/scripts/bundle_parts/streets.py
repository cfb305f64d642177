"""Fits the street head, between the weights and the thresholds."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.linalg import block_diag
from sklearn.utils.extmath import randomized_svd

import geoclue
from geoclue.arrays import Floats, Ints, totals, unit
from geoclue.atlas.geometry import km_between, to_points
from geoclue.datasets.dataset import Labelled, group_weights
from geoclue.evidence.streets import SHIPPED_FILE, StreetHead, features_of

LEAST_PHOTOS = 4  # Of a country, for the head to know it.
CELLS_A_RADIUS, SHAPES = 11, 224
# How many directions are kept of the embedding and of the inner layers, and how much each counts.
EMBEDDING, LAYERS = (384, 0.7), (768, 1.2)
PULL, CLOSE_KM, ALIKE_KM, FOLDS = 0.1, 250, 1500, 4


@dataclass(frozen=True)
class HeldOut(StreetHead):
    """Scores each training photo by a head that never saw its area, so that thresholds are fair."""

    weights_by_file: dict[str, Floats]

    def read(self, photo: geoclue.Photo) -> geoclue.Adjustment:
        factors = self.weights_by_file.get(photo.name, self.factors[0]), *self.factors[1:]
        return StreetHead(self.mean, factors, self.cell_of_place).read(photo)


def fit(locator: geoclue.Locator, sets: Sequence[tuple[geoclue.Dataset, float]]) -> HeldOut:
    """Each set comes with how much a photo of it counts. `locator` must not be using a head."""
    atlas = locator.atlas
    photos = [photo for dataset, _ in sets for photo in dataset.photos]
    counts = Counter(photo.country for photo in photos)
    known = atlas.in_countries([code for code, count in counts.items() if count >= LEAST_PHOTOS])
    keys = np.c_[atlas.country, np.round(atlas.points * CELLS_A_RADIUS)][known]
    cells, inverse = np.unique(keys, axis=0, return_inverse=True)
    cell_of_place = np.full(len(atlas), len(cells))
    cell_of_place[known] = inverse
    country = np.array([atlas.countries[int(number)].code for number in cells[:, 0]])
    centres, shapes = _describe_cells(locator, cell_of_place, country)

    vectors, offsets = [], []
    for one in locator.observe_spots([[photo.file] for photo in photos]):
        assert not isinstance(one, geoclue.Failure)
        vectors.append(features_of(one.photo).mean(axis=0))
        offsets.append(np.log(totals(cell_of_place, one.tally.belief.probabilities)[:-1] + 1e-9))
    # A set's photos choose only among its own countries: how a set was framed tells nothing.
    allowed = np.concatenate(
        [[np.isin(country, [p.country for p in d.photos])] * len(d.photos) for d, _ in sets]
    )
    mean = np.mean(vectors, axis=0)
    centred = np.array(vectors) - mean
    basis = _basis(centred, locator.resources.embedder.encoder.width)
    targets = np.stack([_targets(photo, centres, country) for photo in photos])
    weighted = [(np.array(group_weights(dataset.photos)), share) for dataset, share in sets]
    importance = np.concatenate([share * weights / weights.mean() for weights, share in weighted])
    importance *= targets[:, 0].any(axis=1)
    arrays = (centred @ basis, np.where(allowed, offsets, -1e3), targets, importance)

    def trained(rows: Ints) -> Floats:
        return np.asarray(basis @ _train(shapes, *(array[rows] for array in arrays)), np.float32)

    folds = np.array([zlib.crc32(photo.group.encode()) % FOLDS for photo in photos])
    others = [trained(np.flatnonzero(folds != fold)) for fold in range(FOLDS)]
    by_file = {photo.file: others[fold] for photo, fold in zip(photos, folds, strict=True)}
    return HeldOut(mean, (trained(np.arange(len(photos))), shapes), cell_of_place, by_file)


def save(head: StreetHead, locator: geoclue.Locator) -> None:
    weights, shapes = (factor.astype(np.float16) for factor in head.factors)
    cells, own = head.cell_of_place.astype(np.int16), locator.resources
    arrays = {"mean": head.mean, "weights": weights, "shapes": shapes, "cells": cells}
    own.embedder.encoder.bundle.write(SHIPPED_FILE, arrays, own.setup)


def _basis(centred: Floats, width: int | None) -> Floats:
    """The main directions, half whitened: the strongest are mostly weather and kind of road."""
    embedding, layers = np.split(centred, [width or centred.shape[1]], axis=1)
    blocks = []
    for values, spread, (count, weight) in (
        (embedding, np.ones(embedding.shape[1], np.float32), EMBEDDING),
        (layers, layers.std(axis=0), LAYERS),
    ):
        if values.size:
            _, sizes, directions = randomized_svd(values / spread, count, n_iter=1, random_state=0)
            block = directions.T / np.sqrt(sizes) / spread[:, None]
            blocks.append(weight * block / np.sqrt(np.square(values @ block).sum(axis=1).mean()))
    return np.asarray(block_diag(*blocks), np.float32)


def _describe_cells(
    locator: geoclue.Locator, cell_of_place: Ints, country: np.typing.NDArray[np.str_]
) -> tuple[Floats, Floats]:
    """Their centres, and patterns over them: cells that are near or named alike score alike."""
    atlas, names = locator.atlas, locator.resources.name_vectors
    assert names is not None
    shares = np.zeros((len(country) + 1, len(atlas.regions)), np.float32)
    np.add.at(shares, (cell_of_place, atlas.region), weight := np.sqrt(atlas.photos + 0.1))
    centres = unit(np.stack([totals(cell_of_place, weight * x)[:-1] for x in atlas.points.T], 1))
    regions = names.to_countryside(np.eye(names.general["countries"].shape[1], dtype=np.float32))
    assert regions is not None
    words = (shares / shares.sum(axis=1, keepdims=True))[:-1] @ regions.T
    words = unit(words - words.mean(axis=0))
    nearness = np.exp(-km_between(centres, centres) / ALIKE_KM)
    values, vectors = np.linalg.eigh(
        (words @ words.T + nearness + (country == country[:, None]) / 2) / 2.5
    )
    return centres, (vectors * np.sqrt(np.maximum(values, 0)))[:, -SHAPES:].T.astype(np.float32)


def _targets(photo: Labelled, centres: Floats, country: np.typing.NDArray[np.str_]) -> Floats:
    """How right each cell is: by its country, and by its distance."""
    in_country = (country == photo.country).astype(np.float32)
    if photo.position is None:
        return np.stack([in_country, in_country])
    km = km_between(centres, to_points(*photo.position))
    return np.stack(
        [in_country, np.exp(np.maximum((km.min() - km) / CLOSE_KM, -30))], dtype=np.float32
    )


def _train(*arrays: Floats) -> Floats:
    shapes, features, offsets, targets, importance = (torch.tensor(a).float() for a in arrays)
    weights = torch.zeros(features.shape[1], len(shapes), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=25, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        belief = (offsets + features @ weights @ shapes).softmax(dim=1)
        misses = -((targets * belief[:, None]).sum(dim=2) + 1e-12).log().mean(dim=1)
        total = importance @ misses + PULL * weights.square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total.detach()

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    found: Floats = weights.detach().numpy()
    return found
