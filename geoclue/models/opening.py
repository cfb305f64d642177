"""Finds a trained model by path or name, and opens the encoders that it was trained on."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geoclue import registry, storage
from geoclue.arrays import Floats, unit
from geoclue.encoding import probes
from geoclue.encoding.devices import Device, Embedder
from geoclue.encoding.encoder import Encoder
from geoclue.encoding.hub import HubFiles
from geoclue.errors import ModelError, UsageError
from geoclue.models import release, stored
from geoclue.models.stored import Input, TrainedModel

_SAME_ENCODER = 0.9  # The cosine of one encoder's int8 and fp16 is above 0.95.


@dataclass(frozen=True)
class OpenModel:
    name: str
    model: TrainedModel
    embedders: list[Embedder]
    """One for each of its inputs."""
    revision: str


def open_model(name: str, device: Device) -> OpenModel:
    folder = _folder_of(name)
    model = TrainedModel.load(folder)
    embedders = [Embedder(_encoder(one, folder), device) for one in model.inputs]
    for one, embedder in zip(model.inputs, embedders, strict=True):
        # A revision changes with a copied folder or an edited model card; the output does not.
        if (
            one.probe
            and one.revision != embedder.encoder.revision
            and not _gives(embedder, one.probe)
        ):
            raise ModelError(
                f"{name} was trained on other weights of {one.encoder} than those on this machine "
                f"({one.revision}, not {embedder.encoder.revision})."
            )
    return OpenModel(name, model, embedders, model.head.digest())


def probe_of(embedder: Embedder) -> Floats:
    """The start of an encoder's embedding of a generated picture, to know its weights by."""
    views = probes.generated_views(embedder.encoder.preprocessing.size, count=1, seed=0)
    return unit(embedder.runner("image", work=1).embed(views, alone=True)[0, :256])


def _gives(embedder: Embedder, probe: list[float]) -> bool:
    key = ("probe", embedder.encoder.key_of("image"))
    found = storage.remembered(key, lambda: probe_of(embedder).tolist())
    return len(found) == len(probe) and float(np.dot(found, probe)) > _SAME_ENCODER


def _folder_of(name: str) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if name.lower() == release.NAME:
        return release.converted()
    # A mistyped path must not be sent to the Hub as a name.
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or folder.parent.exists():
        raise UsageError(f"The model {name!r} is no folder, nor g3, nor a Hub name (owner/model).")
    return HubFiles(name, (stored.WEIGHTS, stored.DESCRIPTION), (stored.BACKBONE,)).fetch()


def _encoder(one: Input, folder: Path) -> Encoder:
    if not one.tuned:
        return registry.load_encoder(one.encoder)
    spec = registry.encoder_spec(one.encoder)
    if spec.load_tuned is None or not (folder / stored.BACKBONE).is_file():
        raise ModelError(f"{folder} lacks its fine-tuned {one.encoder}, {stored.BACKBONE}.")
    return spec.load_tuned(folder / stored.BACKBONE)
