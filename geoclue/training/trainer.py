"""From a data set to a model's folder."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from geoclue import __version__, registry, storage
from geoclue.arrays import Floats
from geoclue.atlas.places import load_atlas
from geoclue.clues.books import open_book
from geoclue.clues.clue import ClueSet
from geoclue.clues.importing import NO_CLUES
from geoclue.datasets import trained_on
from geoclue.datasets.dataset import Dataset
from geoclue.encoding.devices import Device
from geoclue.errors import Failure, UsageError
from geoclue.evidence.name_vectors import NameVectors
from geoclue.models.head import Head
from geoclue.models.opening import probe_of
from geoclue.models.stored import Input, TrainedModel
from geoclue.training import clue_vectors, folders, loop
from geoclue.training.examples import Examples
from geoclue.training.linear import Fitted, fit_linear
from geoclue.training.loop import Learner, Run
from geoclue.training.recipes import recipe_named
from geoclue.training.setup import TrainingSetup, pseudo_labels, set_up

_SAMPLED = 300
_BALANCES = (0.0, 0.5, 1.0)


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
        settings = recipe_named(recipe)
        settings = replace(settings, epochs=epochs or settings.epochs)
        can_read = setup.encoders[-1].text is not None
        clue_encoder = clue_encoder or ("same" if can_read and recipe == "best" else "roberta")
        if clue_encoder != "roberta" and not (clue_encoder == "same" and can_read):
            raise UsageError(
                "The clue encoder is roberta, or same for an encoder with a text side."
            )
        clue_set = clue_vectors.gather_clues(clues)
        (training, val), countries, failures = setup.examples(dataset, ("train", "val"))
        is_linear = not (settings.follows_paper or setup.loader.tuned)
        shares_space, vectors = clue_encoder == "same", None
        if clue_set.clues and (shares_space or not is_linear):
            vectors = _embed_clues(setup, clue_set, clues, clue_encoder)
        key = storage.fingerprint(
            training.fingerprint(), val.fingerprint(), [e.key_of("image") for e in setup.encoders],
            clue_set.revision, clue_encoder, settings, seed,
        )  # fmt: skip
        run = Run(settings, seed, setup.device, setup.loader.processes, work / f"{key}.checkpoint")
        if is_linear:
            learner, worded = None, _worded(setup, countries, clue_set, vectors)
            fitted, clue_set = fit_linear(training, val, countries, worded, run), ClueSet("", [])
        else:
            learner = setup.learner(training, len(setup.names), vectors, seed)
            fitted = _fit_g3(
                learner, training, val, pseudo_labels(clue_set, countries), shares_space, run
            )
        head, shares, logits, chosen = _evened(fitted, training, val, run)
        head, val_distance = _with_range(head, learner, training, val)
        train_photos, val_photos = (len({p.file for p in one.photos}) for one in (training, val))
        top = loop.top_shares(logits, val.labels)
        result = Training(Path(out), len(countries), train_photos, val_photos, top, failures)
        facts = {
            "geoclue": __version__,
            "dataset": dataset.name,
            "recipe": ({"name": recipe} if is_linear else asdict(settings))
            | {"seed": seed, "clue_encoder": clue_encoder},
            "chosen_on_val": chosen,
            "val_distance": val_distance,
            **{name: vars(result)[name] for name in ("train_photos", "val_photos", "val_top")},
        }
        if setup.loader.processes.leads:
            model = TrainedModel(_inputs(setup), countries, shares, clue_set, head, facts)
            trained_on.record(model, training.photos)
            folders.publish(model, learner and learner.backbone, work, Path(out))
    return result


def _embed_clues(setup: TrainingSetup, clues: ClueSet, sources: Sequence[str], by: str) -> Floats:
    if by == "roberta":
        vectors = clue_vectors.by_roberta([clue.text for clue in clues.clues], setup.device)
    else:
        embedder = setup.loader.frozen[-1]
        named = [source for source in dict.fromkeys(sources) if source != NO_CLUES]
        vectors = np.concatenate([open_book(source, embedder).embed_all() for source in named])
    return setup.loader.processes.from_leader(vectors)


def _worded(
    setup: TrainingSetup, countries: list[str], clues: ClueSet, vectors: Floats | None
) -> dict[str, Floats]:
    """For each country, the vector of its name and the mean one of its clues."""
    embedder, atlas, found = setup.loader.frozen[-1], load_atlas(), {}
    if embedder.encoder.text:
        named = NameVectors(embedder, atlas).general["countries"]
        found["names"] = named[[atlas.country_number[code] for code in countries]]
    if vectors is not None:
        about = pseudo_labels(clues, countries).numpy()
        # One more clue, the average one, stands in where a country has few or none.
        found["clues"] = (about @ vectors + vectors.mean(axis=0)) / (
            about.sum(1, keepdims=True) + 1
        )
    return setup.loader.processes.from_leader(found)


def _fit_g3(
    learner: Learner, train: Examples, val: Examples, about: Tensor, shares_space: bool, run: Run
) -> Fitted:
    if about.numel() and shares_space and not run.recipe.follows_paper:
        learner.head.start_from_likeness(train.features[-1][:: 1 + len(train) // 5000])
    loop.fit(learner, train, val, about, run)
    return Fitted(learner.head.folded(), learner.logits(val, run.processes), {})


def _evened(
    fitted: Fitted, train: Examples, val: Examples, run: Run
) -> tuple[Head, list[float], Tensor, dict[str, Any]]:
    """The head, its countries' shares, its logits on val, and all that val chose."""
    counts = torch.bincount(train.labels)
    shares = counts * loop.class_weights(train, len(counts), run.recipe)
    log_shares = (shares / shares.sum()).log()

    def fit(balance: float) -> tuple[float, float]:
        return loop.sharpened(fitted.val_logits - balance * log_shares, val.labels)

    # Rounded, so that a tie is not decided by the last bit.
    tried = [0.0] if run.recipe.follows_paper else _BALANCES
    sharpness = fit(balance := min(tried, key=lambda one: round(fit(one)[0], 3)))[1]
    head = replace(fitted.head, bias=fitted.head.bias - balance * log_shares.numpy())
    chosen = fitted.chosen | {"balance": balance, "sharpness": round(sharpness, 3)}
    balanced = ((1 - balance) * log_shares).softmax(dim=0).tolist()
    return head.scaled(sharpness), balanced, fitted.val_logits - balance * log_shares, chosen


def _with_range(
    head: Head, learner: Learner | None, train: Examples, val: Examples
) -> tuple[Head, float]:
    """With the training photos' mean and spread, and how far from them most val photos lie."""
    if learner:
        features = np.hstack(learner.features(train, _SAMPLED))
        head = replace(head, mean=features.mean(axis=0), deviation=features.std(axis=0) + 1e-6)
    frozen = [features[:: 1 + len(val) // _SAMPLED].numpy() for features in val.features]
    distances = head.distance(learner.features(val, _SAMPLED) if learner else frozen)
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
