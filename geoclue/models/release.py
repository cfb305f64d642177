"""The G³ authors' release, read without running any code in it."""

import csv
import io
import json
import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from geoclue import progress, storage, tables
from geoclue.arrays import Floats
from geoclue.atlas.names import find_country
from geoclue.atlas.places import load_atlas
from geoclue.clues.clue import Clue, ClueSet
from geoclue.clues.cues import cue_of
from geoclue.encoding.hub import HubFiles
from geoclue.errors import ModelError
from geoclue.models.stored import DESCRIPTION, Input, TrainedModel

NAME = "g3"
_CHECKPOINT = "weights/g3/132/ckpts/last.ckpt"
_GUIDEBOOK = "dataset/guidebook.json"
_CLASSES = "dataset/s2_cells/countries.csv"
_CLUE_VECTORS = "dataset/features/guidebook_roberta_base.pkl"
_NEWS_VECTORS = "dataset/features/news_roberta_base.pkl"
FILES = HubFiles(
    "g-luo/geolocation-via-guidebook-grounding",
    required=(_GUIDEBOOK, _CLASSES, _CLUE_VECTORS, _CHECKPOINT),
    licence="Apache-2.0, as tagged on the Hub",
)
_RENAMED = {"attn_layer.norm.": "attention_norm.", "attn_layer.fc.": "attention."} | {
    "classifier.0.0.": "norm.",
    "classifier.0.1.": "classifier.",
}


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")
        allowed = {
            "numpy": ("ndarray", "dtype"),
            "numpy._core.multiarray": ("_reconstruct", "scalar"),
            "numpy._core.numeric": ("_frombuffer",),
            "collections": ("OrderedDict",),
            "_codecs": ("encode",),
        }
        if name not in allowed.get(module, ()):
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return super().find_class(module, name)


def read_vectors(path: Path) -> Floats:
    """A pickled dictionary of arrays, stacked in its own order as the authors' code does."""
    try:
        with path.open("rb") as file:
            return np.stack(list(_ArraysOnly(file).load().values())).astype(np.float32)
    except Exception as error:  # A damaged or hostile pickle can fail in any way.
        raise ModelError(f"{path} holds more than arrays, or is damaged: {error}.") from error


def news_vectors() -> Floats:
    """RoBERTa's embeddings of the paper's random text."""
    return read_vectors(replace(FILES, required=(_NEWS_VECTORS,)).fetch() / _NEWS_VECTORS)


def converted() -> Path:
    """The release as a model folder in the cache, so that later runs need no torch."""
    source = FILES.fetch()
    folder = storage.folder("cache") / "releases" / f"{NAME}-{source.name}"
    if not (folder / DESCRIPTION).exists():
        _convert(source).save(folder)
    return folder


def _convert(source: Path) -> TrainedModel:
    import torch

    from geoclue.encoding.checkpoints import read_tensors
    from geoclue.models.network import G3

    tensors = {}
    for key, tensor in read_tensors(source / _CHECKPOINT).items():
        if start := next(filter(key.startswith, _RENAMED), None):
            tensors[key.replace(start, _RENAMED[start])] = tensor
        elif not key.startswith(("model.", "attn_layer.beta")):
            progress.notice(f"The G³ checkpoint has a tensor that geoclue does not use: {key}.")
    vectors = torch.from_numpy(read_vectors(source / _CLUE_VECTORS))
    countries, clues = _countries(source / _CLASSES), _clues(source / _GUIDEBOOK)
    try:
        clip = tensors["attention.weight"].shape[1]
        isn = tensors["classifier.weight"].shape[1] - vectors.shape[1] - clip
        network = G3([isn, clip], 2, len(countries), vectors[: len(clues)])
        network.load_state_dict(tensors)
    except (KeyError, RuntimeError) as error:
        raise ModelError(f"The G³ checkpoint is not laid out as expected: {error}") from error
    # The release does not say whether CLIP's features had length one, but its statistics do.
    mean, variance = (tensors[f"attention_norm.running_{name}"] for name in ("mean", "var"))
    is_unit = bool((mean.square() + variance).sum() < 2)
    inputs = [Input("isn", "", unit=False), Input("clip", "", unit=is_unit)]
    known = np.array([code is not None for code in countries])
    head = network.folded().of_classes(known)
    return TrainedModel(
        inputs,
        list(filter(None, countries)),
        [1 / len(head.bias)] * len(head.bias),
        ClueSet("G³ guidebook", clues),
        head,
        {"dataset": "the G³ paper's Street View photos"},
    )


def _countries(path: Path) -> list[str | None]:
    """By class. The table has no ISO codes, and a cell of it holds a whole polygon."""
    text = tables.read_text(path)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    rows = sorted(csv.DictReader(io.StringIO(text)), key=lambda row: int(row["class_label"]))
    codes = {country.geonameid: country.code for country in load_atlas().countries}
    return [codes.get(int(float(r["geonameid"] or 0))) or find_country(r["country"]) for r in rows]


def _clues(path: Path) -> list[Clue]:
    clues = []
    for entry in json.loads(tables.read_text(path)):
        codes = dict.fromkeys(find_country(place["ISO3"]) for place in entry["geoparsed"])
        text = entry["text"]
        clues.append(Clue(text, list(filter(None, codes)), [], cue_of(text), text, FILES.repo))
    return clues
