"""From a data set to a model's folder."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from geoclue import __version__, registry, storage
from geoclue.arrays import Floats
from geoclue.clues.books import open_book
from geoclue.clues.clue import ClueSet
from geoclue.clues.importing import NO_CLUES
from geoclue.datasets import trained_on
from geoclue.datasets.dataset import Dataset
from geoclue.encoding.devices import Device
from geoclue.errors import Failure, UsageError
from geoclue.models.head import Head
from geoclue.models.opening import probe_of
from geoclue.models.stored import Input, TrainedModel
from geoclue.training import clue_vectors, folders, loop
from geoclue.training.examples import Examples
from geoclue.training.loop import Learner, Run
from geoclue.training.quadratic import Fitted, fit_quadratic, sharpened
from geoclue.training.recipes import recipe_named
from geoclue.training.setup import TrainingSetup, narrowed, pseudo_labels, set_up

_SAMPLED = 300
_G3_SHARES, _BALANCES = (0.0, 0.1, 0.25, 0.5), (0.0, 0.5, 1.0)


@dataclass(frozen=True)
class Training:
    folder: Path
    countries: int
    train_photos: int
    val_photos: int
    val_top: list[float]
    """The percentage of val photos whose country is among the likeliest 1, 5 and 10."""
    failures: list[Failure]
    """Rows and files that could not be used."""


def train(
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    encoders: Sequence[str] = (),
    clues: Sequence[str] = ("guide",),
    recipe: str = "best",
    clue_encoder: str | None = None,
    epochs: int | None = None,
    frozen: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    device: Device = "auto",
    cache: bool = True,
) -> Training:
    """Train on the train split and choose on val. The same call resumes a run that was stopped.

    `clue_encoder` is "roberta", or "same" for the last encoder's own text side.
    """
    encoders = encoders or [registry.default_encoder(for_training=True)]
    with (
        set_up(encoders, frozen, len(dataset.photos), device, cache) as setup,
        folders.claimed(Path(out), overwrite, setup.loader.processes) as work,
    ):
        settings = recipe_named(recipe, setup.loader.tuned is not None, len(dataset.photos))
        settings = replace(settings, epochs=epochs or settings.epochs)
        can_read = setup.encoders[-1].text is not None
        clue_encoder = clue_encoder or ("same" if can_read and recipe == "best" else "roberta")
        if clue_encoder != "roberta" and not (clue_encoder == "same" and can_read):
            raise UsageError(
                "The clue encoder is roberta, or same for an encoder with a text side."
            )
        clue_set = clue_vectors.gather_clues(clues)
        (training, val), countries, failures = setup.examples(dataset, ("train", "val"))
        vectors = _embed_clues(setup, clue_set, clues, clue_encoder) if clue_set.clues else None
        key = storage.fingerprint(
            training.fingerprint(), val.fingerprint(), [e.key_of("image") for e in setup.encoders],
            clue_set.revision, clue_encoder, settings, seed,
        )  # fmt: skip
        run = Run(settings, seed, setup.device, setup.loader.processes, work / f"{key}.checkpoint")
        learner, head, shares, logits, chosen = _fit(
            setup, training, val, countries, clue_set, vectors, clue_encoder == "same", run
        )
        head, val_distance = _with_range(head, learner, training, val)
        train_photos, val_photos = (len({p.file for p in one.photos}) for one in (training, val))
        top = loop.top_shares(logits, val.labels)
        result = Training(Path(out), len(countries), train_photos, val_photos, top, failures)
        facts = {
            "geoclue": __version__,
            "dataset": dataset.name,
            "recipe": asdict(settings) | {"seed": seed, "clue_encoder": clue_encoder},
            "chosen_on_val": chosen,
            "val_distance": val_distance,
            **{name: vars(result)[name] for name in ("train_photos", "val_photos", "val_top")},
        }
        if setup.loader.processes.leads:
            model = TrainedModel(_inputs(setup), countries, shares, clue_set, head, facts)
            trained_on.record(model, training.photos)
            folders.publish(model, learner.backbone, work, Path(out))
    return result


def _embed_clues(setup: TrainingSetup, clues: ClueSet, sources: Sequence[str], by: str) -> Floats:
    if by == "roberta":
        vectors = clue_vectors.by_roberta([clue.text for clue in clues.clues], setup.device)
    else:
        embedder = setup.loader.frozen[-1]
        named = [source for source in dict.fromkeys(sources) if source != NO_CLUES]
        vectors = np.concatenate([open_book(source, embedder).embed_all() for source in named])
    return setup.loader.processes.from_leader(vectors)


def _fit(
    setup: TrainingSetup,
    train: Examples,
    val: Examples,
    countries: list[str],
    clues: ClueSet,
    vectors: Floats | None,
    shares_space: bool,
    run: Run,
) -> tuple[Learner, Head, list[float], Tensor, dict[str, Any]]:
    """The network, the head, its countries' shares, its logits on val and what val chose."""
    has_quadratic = not run.recipe.follows_paper and not train.tuned
    # Beside the quadratic classifier, G³ needs only the embeddings, which is far quicker.
    widths = [embedder.encoder.width if has_quadratic else None for embedder in setup.loader.frozen]
    widths[:-1] = [None] * len(widths[:-1])
    own_train, own_val = (narrowed(one, widths) for one in (train, val))
    learner = setup.learner(own_train, len(setup.names), vectors, run.seed)
    if vectors is not None and shares_space and not run.recipe.follows_paper:
        learner.head.start_from_likeness(own_train.features[-1][:: 1 + len(train) // 5000])
    loop.fit(learner, own_train, own_val, pseudo_labels(clues, countries), run)
    head, logits = learner.head.folded(), learner.logits(own_val, run.processes)
    shares = torch.bincount(train.labels) * loop.class_weights(train, len(countries), run.recipe)
    log_shares = (shares / shares.sum()).log()
    quadratic: Fitted | None = fit_quadratic(train, val, countries, run) if has_quadratic else None

    def mixed(g3_share: float, balance: float) -> Tensor:
        return g3_share * logits + (quadratic.val_logits if quadratic else 0) - balance * log_shares

    tried = product(
        _G3_SHARES if quadratic else [1.0], [0.0] if run.recipe.follows_paper else _BALANCES
    )
    # Rounded, so that a tie is not decided by the last bit.
    g3_share, balance = min(
        tried, key=lambda pair: round(sharpened(mixed(*pair), val.labels)[0], 3)
    )
    sharpness = sharpened(mixed(g3_share, balance), val.labels)[1]
    head = head.scaled(g3_share)
    bias = head.bias - balance * log_shares.numpy()
    head = replace(head, bias=bias, **(quadratic.arrays if quadratic else {})).scaled(sharpness)
    chosen = {"g3_share": g3_share, "balance": balance, "sharpness": round(sharpness, 3)}
    chosen |= {"pull": quadratic.pull} if quadratic else {}
    balanced = ((1 - balance) * log_shares).softmax(dim=0).tolist()
    return learner, head, balanced, mixed(g3_share, balance), chosen


def _with_range(head: Head, learner: Learner, train: Examples, val: Examples) -> tuple[Head, float]:
    """With the training photos' mean and spread, and how far from them most val photos lie."""
    if head.mean is None:
        features = np.hstack(learner.features(train, _SAMPLED))
        head = replace(head, mean=features.mean(axis=0), deviation=features.std(axis=0) + 1e-6)
    distances = head.distance(learner.features(val, _SAMPLED))
    assert distances is not None
    return head, round(float(np.quantile(distances, 0.9)), 3)


def _inputs(setup: TrainingSetup) -> list[Input]:
    tuned = setup.loader.tuned
    inputs = [Input(setup.names[0].partition(":")[0], tuned.revision, tuned=True)] if tuned else []
    for name, embedder in zip(setup.names[len(inputs) :], setup.loader.frozen, strict=True):
        kind, _, argument = name.partition(":")
        if argument and Path(argument).exists():  # It must be found from any working folder.
            name = f"{kind}:{Path(argument).resolve()}"
        probe = [round(value, 4) for value in probe_of(embedder).tolist()]
        inputs.append(Input(name, embedder.encoder.revision, probe=probe))
    return inputs
