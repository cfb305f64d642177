"""What training one model and comparing many have in common: encoders, examples and networks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from geoclue import progress, registry
from geoclue.arrays import Floats
from geoclue.clues.clue import ClueSet
from geoclue.datasets.dataset import SPLITS, Dataset
from geoclue.encoding.devices import Device, Embedder, choose_device, require_device
from geoclue.encoding.encoder import Encoder
from geoclue.encoding.gpu import gpu_errors
from geoclue.encoding.towers import load_tower
from geoclue.errors import DataError, Failure, UsageError
from geoclue.models.network import G3
from geoclue.threads import allowed_cores
from geoclue.training import processes
from geoclue.training.examples import Examples, Loader, labelled
from geoclue.training.loop import Learner

_GPU_FROM_PHOTOS = 2000


@dataclass(frozen=True)
class TrainingSetup:
    names: list[str]
    """Of the encoders. One to fine-tune comes first, and attention reads the last."""
    loader: Loader
    device: str

    @property
    def encoders(self) -> list[Encoder]:
        return [*filter(None, [self.loader.tuned]), *(one.encoder for one in self.loader.frozen)]

    def examples(
        self, dataset: Dataset, splits: Sequence[str]
    ) -> tuple[list[Examples], list[str], list[Failure]]:
        """The examples of each split, the countries of the first, and what could not be used."""
        dataset, failures = dataset.with_splits(), dataset.unusable
        chosen = [[photo for photo in dataset.photos if photo.split == split] for split in splits]
        for split, photos in zip(splits, chosen, strict=True):
            if not photos:
                raise DataError(
                    f"{dataset.name} has no {split} photos. Name some in a split column, or give "
                    "more photos: those of one group or spot are never divided."
                )
        for photo in dataset.photos:
            if photo.split not in SPLITS:
                failures.append(Failure(photo.file, "its split is not train, val or test"))
        shared = {photo.group for photo in chosen[0]} & {p.group for p in chosen[-1]}
        if shared:
            progress.notice(
                f"{len(shared):,} groups have photos in both {splits[0]} and {splits[-1]}, which "
                "flatters the figures."
            )
        if len({photo.country for photo in chosen[0]}) < 2:
            raise DataError(f"Training needs two countries or more, and {dataset.name} has one.")
        loaded = [self.loader.load(photos, failures) for photos in chosen]
        countries = sorted({photo.country for photo in loaded[0].photos})
        if not any(photo.country in countries for photo in loaded[-1].photos):
            raise DataError(f"No {splits[-1]} photo is of a country that has {splits[0]} photos.")
        return [labelled(one, countries) for one in loaded], countries, failures

    def learner(self, train: Examples, classified: int, clues: Floats | None, seed: int) -> Learner:
        widths, backbone = [features.shape[1] for features in train.features], None
        if train.tuned:
            backbone = load_tower(train.tuned, "image")
            widths.insert(0, backbone(train.views([0], None)).shape[1])
            backbone.requires_grad_()
        torch.manual_seed(seed)
        vectors = None if clues is None else torch.tensor(clues)
        return Learner(G3(widths, classified, int(train.labels.max()) + 1, vectors), backbone)


@contextmanager
def set_up(
    encoders: Sequence[str], frozen: bool, photos: int, device: Device, cache: bool
) -> Iterator[TrainingSetup]:
    require_device(device)
    given = list(dict.fromkeys(encoders))
    tunable = [name for name in given if registry.encoder_spec(name).load_tuned and not frozen]
    if len(tunable) > 1:
        raise UsageError(f"Only one of {' and '.join(tunable)} can be fine-tuned; add --frozen.")
    names = tunable + [name for name in given if name not in tunable]
    loaded = [registry.load_encoder(name) for name in names]
    chosen = choose_device(device, 1e9 if tunable or photos > _GPU_FROM_PHOTOS else 0)
    torch.set_num_threads(allowed_cores())
    with gpu_errors(chosen), processes.process_group(chosen) as group:
        embedders = [Embedder(encoder, device) for encoder in loaded[len(tunable) :]]
        yield TrainingSetup(
            names, Loader(embedders, loaded[0] if tunable else None, cache, group), chosen
        )


def pseudo_labels(clues: ClueSet, countries: list[str]) -> Tensor:
    """For each country, which clues are about it."""
    rows = [[code in clue.countries for clue in clues.clues] for code in countries]
    return torch.tensor(rows, dtype=torch.float32)
