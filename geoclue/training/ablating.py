"""Tables 2 and 3 of the G³ paper, on any data set."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from geoclue import __version__, progress, registry, storage
from geoclue.arrays import Floats
from geoclue.datasets.dataset import Dataset
from geoclue.encoding.devices import Device
from geoclue.errors import Failure, ModelError, UsageError
from geoclue.models import release
from geoclue.training import clue_vectors, loop
from geoclue.training.examples import Examples
from geoclue.training.recipes import PAPER
from geoclue.training.setup import pseudo_labels, set_up

_FIRST_SEED = 128  # The authors'.


@dataclass(frozen=True)
class Row:
    """The percentage of test photos whose country is among the likeliest 1, 5 and 10."""

    name: str
    mean: list[float]
    deviation: list[float]
    """Over the seeds; empty where there is only one run."""


@dataclass(frozen=True)
class Ablation:
    dataset: str
    train_photos: int
    test_photos: int
    seeds: int
    epochs: int
    rows: list[Row]
    failures: list[Failure]


@dataclass(frozen=True)
class _Variant:
    classified: tuple[int, ...]
    """The encoders that the classifier reads. Attention always reads the last."""
    text: str | None = None
    alpha: float = 0.0


def ablate(
    dataset: Dataset,
    *,
    encoders: Sequence[str] = (),
    clues: Sequence[str] = ("guidebook",),
    random_text: str | os.PathLike[str] | None = None,
    seeds: int = 5,
    epochs: int | None = None,
    frozen: bool = False,
    device: Device = "auto",
    cache: bool = True,
) -> Ablation:
    """With the paper's recipe. Finished runs are remembered, so the same call resumes.

    Of two encoders, the first stands for the paper's ISN and the second for its CLIP. Without
    `random_text`, the authors' news sentences are downloaded.
    """
    encoders = encoders or [registry.default_encoder()]
    if len(encoders) > 2:
        raise UsageError("The paper's tables take one encoder or two.")
    recipe = replace(PAPER, epochs=epochs or PAPER.epochs)
    with set_up(encoders, frozen, len(dataset.photos), device, cache) as setup:
        processes, clue_set = setup.loader.processes, clue_vectors.gather_clues(clues)
        if not clue_set.clues:
            raise UsageError("The paper's tables need clues.")
        texts = {"random": _random_vectors(random_text, len(clue_set.clues), setup.device)}
        texts["guide"] = clue_vectors.by_roberta([c.text for c in clue_set.clues], setup.device)
        (train, test), countries, failures = setup.examples(dataset, ("train", "test"))
        about = pseudo_labels(clue_set, countries)
        data = train.fingerprint(), test.fingerprint(), [e.key_of("image") for e in setup.encoders]
        common = __version__, data, recipe, clue_set.revision

        def run(variant: _Variant, seed: int) -> list[float]:
            read = [*variant.classified, *[len(setup.names) - 1] * bool(variant.text)]
            own, held_out = (_by(one, list(dict.fromkeys(read))) for one in (train, test))
            learner = setup.learner(
                own, len(variant.classified), texts.get(variant.text or ""), seed
            )
            settings = loop.Run(replace(recipe, alpha=variant.alpha), seed, setup.device, processes)
            loop.fit(learner, own, held_out, about, settings)
            return loop.top_shares(learner.logits(held_out, processes), test.labels)

        rows = []
        if train.features:
            nearest = loop.top_shares(_nearest(train, test, len(countries)), test.labels)
            rows.append(Row(f"{setup.names[-1]}, nearest neighbour", nearest, []))
        variants = dict(_variants(setup.names, bool(train.features)))
        with progress.task("Comparing models", len(variants) * seeds) as advance:
            for variant, name in variants.items():
                found, text = [], texts.get(variant.text or "", np.zeros(0))
                for seed in range(_FIRST_SEED, _FIRST_SEED + seeds):
                    key = common, variant, seed, float(text.sum())
                    compute = partial(run, variant, seed)
                    # Processes on other machines would remember other runs, and fall out of step.
                    found.append(
                        compute() if processes.count > 1 else storage.remembered(key, compute)
                    )
                    advance(1)
                spread = np.std(found, axis=0, ddof=1).round(2).tolist() if seeds > 1 else []
                rows.append(Row(name, np.mean(found, axis=0).round(2).tolist(), spread))
    return Ablation(dataset.name, len(train), len(test), seeds, recipe.epochs, rows, failures)


def _variants(names: list[str], has_frozen: bool) -> Iterator[tuple[_Variant, str]]:
    if len(names) > 1:
        yield _Variant((1,)), f"{names[1]}, linear probe"
    for classified in [(0,), (0, 1)][: len(names)]:
        name = " + ".join(names[: len(classified)])
        yield _Variant(classified), name + ", linear probe" * (len(names) == 1 and has_frozen)
        yield _Variant(classified, "random"), "  + random text"
        yield _Variant(classified, "guide"), "  + guidebook"
        yield _Variant(classified, "guide", PAPER.alpha), "  + guidebook, supervised"


def _by(examples: Examples, encoders: list[int]) -> Examples:
    """As only these encoders see them."""
    first = int(examples.tuned is not None)
    features = [examples.features[number - first] for number in encoders if number >= first]
    return replace(examples, features=features, tuned=examples.tuned if 0 in encoders else None)


def _nearest(train: Examples, test: Examples, countries: int) -> Tensor:
    """Each country scores by its training photo that is most alike."""
    scores = torch.full((len(test), countries), -2.0)
    for start in range(0, len(train), 4096):
        known, labels = train.features[-1][start : start + 4096], train.labels[start : start + 4096]
        likeness = functional.normalize(test.features[-1]) @ functional.normalize(known).T
        scores.scatter_reduce_(1, labels.expand(len(test), -1), likeness, "amax")
    return scores


def _random_vectors(file: str | os.PathLike[str] | None, count: int, device: str) -> Floats:
    if file is not None:
        return clue_vectors.by_roberta(clue_vectors.sentences_of(Path(file), count), device)
    try:
        return release.news_vectors()[:count]
    except ModelError as error:
        raise ModelError(f"{error} Or name a text file of your own with --random-text.") from error
