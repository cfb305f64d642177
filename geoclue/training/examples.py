"""A data set's photos as the tensors that the loop trains on: embedded once, or read each time."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from geoclue import progress, storage
from geoclue.arrays import Floats, Pixels
from geoclue.datasets.dataset import Labelled
from geoclue.encoding.devices import Embedder
from geoclue.encoding.encoder import Encoder
from geoclue.errors import DataError, Failure, PhotoError
from geoclue.models.stored import aligned
from geoclue.photos.crops import part
from geoclue.photos.opening import open_photo
from geoclue.photos.preprocessing import Preprocessing
from geoclue.photos.views import read_frames, to_square
from geoclue.reading import read_photos
from geoclue.threads import map_in_order
from geoclue.training.processes import Processes


@dataclass(frozen=True)
class Examples:
    """A row for each view; with a backbone to fine-tune, for each file."""

    photos: list[Labelled]
    features: list[Tensor]
    """By each frozen encoder."""
    labels: Tensor
    """Positions in the list of countries; -1 for a country that training lacks."""
    tuned: Encoder | None = None

    def __len__(self) -> int:
        return len(self.photos)

    def views(self, rows: Sequence[int], seed: str | None) -> Tensor:
        """Pixels for the backbone. A seed asks for the paper's augmentation."""
        assert self.tuned is not None
        preprocessing = self.tuned.preprocessing

        def view(row: int) -> Pixels:
            try:
                pictures = _pictures(self.photos[row].file, preprocessing)
            except PhotoError as error:
                raise DataError(f"{self.photos[row].file} changed in training: {error}.") from error
            if seed is None:
                return to_square(pictures[0], preprocessing)
            dice = random.Random(f"{seed} {row}")
            varied = _augmented(dice.choice(pictures), dice)
            return to_square(varied, replace(preprocessing, short_side=None))

        return torch.from_numpy(np.stack(list(map_in_order(view, rows))))

    def fingerprint(self) -> str:
        states = (Path(photo.file).stat() for photo in self.photos)
        files = [(state.st_size, state.st_mtime_ns) for state in states]
        return storage.fingerprint(files, self.labels.tolist())


@dataclass(frozen=True)
class Loader:
    """Each process reads its share of the files, and all end with every example."""

    frozen: Sequence[Embedder]
    tuned: Encoder | None
    cache: bool
    processes: Processes

    def load(self, photos: Sequence[Labelled], failures: list[Failure]) -> Examples:
        """Still without labels. Files that cannot be read join `failures`."""
        own, kept, failed = self.processes.share(photos), [], []
        # Growing in place, where a list of arrays would need twice the memory to be joined.
        buffers = [bytearray() for _ in self.frozen]
        for photo, parts in zip(own, self._read([photo.file for photo in own]), strict=True):
            if isinstance(parts, Failure):
                failed.append(parts)
                continue
            kept += [photo] * (len(parts[0]) if parts else 1)
            for buffer, rows in zip(buffers, parts, strict=True):
                buffer += rows.astype(np.float32, copy=False).tobytes()
        failures += self.processes.gather(failed)
        if not (kept := self.processes.gather(kept)):
            first = f" The first is {failures[-1].file}: {failures[-1].error}." if failures else ""
            raise DataError(f"None of the {photos[0].split} photos can be read.{first}")
        shares = [self.processes.gather([buffer]) for buffer in buffers]
        whole = [one[0] if len(one) == 1 else bytearray().join(one) for one in shares]
        features = [torch.frombuffer(b, dtype=torch.float32).view(len(kept), -1) for b in whole]
        return Examples(kept, features, torch.empty(0), self.tuned)

    def _read(self, files: list[str]) -> Iterator[list[Floats] | Failure]:
        if not self.frozen:
            with progress.task("Checking photos", len(files)) as advance:
                for failure in map_in_order(self._failure_of, files):
                    advance(1)
                    yield failure or []
            return
        for photo in read_photos(self.frozen, files, self.cache):
            if isinstance(photo, Failure):
                yield photo
            else:
                parts = aligned(photo.features)
                yield [rows.mean(axis=0, keepdims=True) for rows in parts] if self.tuned else parts

    def _failure_of(self, file: str) -> Failure | None:
        assert self.tuned is not None
        try:
            _pictures(file, self.tuned.preprocessing)
        except PhotoError as error:
            return Failure(file, str(error))
        return None


def labelled(examples: Examples, countries: list[str]) -> Examples:
    numbers = {code: number for number, code in enumerate(countries)}
    labels = torch.tensor([numbers.get(photo.country, -1) for photo in examples.photos])
    return replace(examples, labels=labels)


def _pictures(path: str, preprocessing: Preprocessing) -> list[Image.Image]:
    with open_photo(path) as opened:
        return read_frames(opened, preprocessing.least_side).views()


def _augmented(picture: Image.Image, dice: random.Random) -> Image.Image:
    """A random flip, and a crop of 66 to 100% of the area that is between 3:4 and 4:3."""
    area, shape = dice.uniform(0.66, 1), math.exp(dice.uniform(-1, 1) * math.log(4 / 3))
    stretch = shape * picture.height / picture.width
    width, height = min(math.sqrt(area * stretch), 1), min(math.sqrt(area / stretch), 1)
    left, top = dice.uniform(0, 1 - width), dice.uniform(0, 1 - height)
    cropped = part(picture, (left, top, left + width, top + height))
    return ImageOps.mirror(cropped) if dice.random() < 0.5 else cropped
