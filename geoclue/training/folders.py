"""Writes a model's folder, without ever harming what is there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors.torch import save

from geoclue import storage
from geoclue.errors import ResultKeptError, UsageError
from geoclue.models.stored import BACKBONE, CARD, DESCRIPTION, FILES, TrainedModel
from geoclue.training.processes import Processes


@contextmanager
def claimed(out: Path, overwrite: bool, processes: Processes) -> Iterator[Path]:
    """A folder beside `out` for unfinished work, which stays if the run is stopped."""
    work = out.resolve().with_name(f".{out.resolve().name}.unfinished")
    with ExitStack() as held:
        problem = _objection(out, overwrite) if processes.leads else None
        if processes.leads and not problem:
            work.mkdir(parents=True, exist_ok=True)
            held.callback(_remove_if_idle, work)
            try:
                held.enter_context(FileLock(work / "lock", timeout=0))
            except Timeout:
                held.pop_all()
                problem = f"Another run is training {out}."
        if problem := processes.from_leader(problem):
            raise UsageError(problem)
        yield work


def publish(model: TrainedModel, backbone: Any, work: Path, out: Path) -> None:
    """Every file is whole before any of an earlier model's is replaced."""
    ready = work / "model"
    shutil.rmtree(ready, ignore_errors=True)
    ready.mkdir()
    (ready / CARD).write_text(_card(model, out.resolve().name), "utf-8")
    if backbone is not None:
        tensors = {k: v.cpu().contiguous() for k, v in backbone.tower.state_dict().items()}
        (ready / BACKBONE).write_bytes(save(tensors))
    model.save(ready)
    # Copies are moved into place, so that one whole model outlives a failure half-way.
    mark = os.urandom(4).hex()
    finished = ready.rename(work.with_name(f"{out.resolve().name}-new-{mark}"))
    try:
        for name in FILES:
            if (finished / name).exists():
                with storage.replacing(out / name) as draft:
                    shutil.copyfile(finished / name, draft)
            else:
                (out / name).unlink(missing_ok=True)
    except OSError as error:
        raise ResultKeptError(
            f"{out} could not be written ({error.strerror}); is it open in another program? The "
            f"trained model is in {finished}"
        ) from error
    shutil.rmtree(finished)
    for checkpoint in work.glob("*.checkpoint"):
        checkpoint.unlink()


def _objection(out: Path, overwrite: bool) -> str | None:
    if (out / DESCRIPTION).exists():
        return (
            None if overwrite else f"{out} holds a model; name another --out, or add --overwrite."
        )
    if out.exists() and (out.is_file() or any(out.iterdir())):
        return f"{out} holds something that is not a model; name a new or empty folder with --out."
    return None


def _remove_if_idle(work: Path) -> None:
    if not any(work.glob("*.checkpoint")):
        with suppress(OSError):
            shutil.rmtree(work)


def _card(model: TrainedModel, name: str) -> str:
    facts = model.facts
    encoders = ", ".join(
        storage.without_folders(one.encoder) + " (fine-tuned)" * one.tuned for one in model.inputs
    )
    clues = f"{len(model.clues.clues):,} of {model.clues.label}" if model.clues.clues else "none"
    shares = ", ".join(f"{share:.1f}" for share in facts["val_top"])
    return f"""---
library_name: geoclue
pipeline_tag: image-classification
---

# {name}

A country classifier for photos, made with geoclue {facts["geoclue"]}. Use it with
`geoclue predict photo.jpg --model FOLDER`.

| | |
|---|---|
| Data | {facts["dataset"]}: {facts["train_photos"]:,} train, {facts["val_photos"]:,} val photos |
| Countries | {", ".join(model.countries)} |
| Encoders | {encoders} |
| Clues | {clues} |
| Recipe | {facts["recipe"]["name"]}, seed {facts["recipe"]["seed"]} |
| Right country among the first 1, 5 and 10 on val, % | {shares} |

Settings were chosen on those val photos, so the figures are a little flattering. The model knows
only these countries, and photos like those it was trained on.

The folder holds the clues' text, and nothing about any single photo. The licences of the
encoders, photos and clues still apply.
"""
