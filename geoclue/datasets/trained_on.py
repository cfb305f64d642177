"""Which photos a model was trained on.

The list stays in the trainer's own data folder. In the model's, which is handed on, even a hash of
each photo would give it away: names and positions are few enough to guess.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from geoclue import storage
from geoclue.datasets.dataset import Dataset, Labelled
from geoclue.models.stored import TrainedModel


def record(model: TrainedModel, photos: Iterable[Labelled]) -> None:
    path = _path(model)
    with suppress(OSError):  # Without it, `among` goes by the data set's name.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with storage.replacing(path) as draft:
            draft.write_text(json.dumps({"format": 1, "photos": sorted(set(map(_mark, photos)))}))


def among(dataset: Dataset, model: TrainedModel) -> set[str]:
    """The files of this data set that the model has seen."""
    try:
        marks = set(json.loads(_path(model).read_bytes())["photos"])
    except OSError, ValueError, KeyError, TypeError:  # It was trained on another machine.
        trained_set = str(model.facts.get("dataset"))
        if dataset.name not in (trained_set, f"{trained_set} train"):
            return set()
        whole = dataset if any(photo.split for photo in dataset.photos) else dataset.with_splits()
        return {photo.file for photo in whole.photos if photo.split == "train"}
    return {photo.file for photo in dataset.photos if _mark(photo) in marks}


def _mark(photo: Labelled) -> str:
    """Tells a photo again wherever its data set is moved."""
    path = Path(photo.file)
    return storage.fingerprint(path.name, photo.country, path.is_file() and path.stat().st_size)


def _path(model: TrainedModel) -> Path:
    return (
        storage.folder("data") / "trained-on" / f"{storage.fingerprint(model.head.digest())}.json"
    )
