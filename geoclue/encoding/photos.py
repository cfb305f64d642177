"""Files to photos: each is opened once, with decoding and inference side by side."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from geoclue import progress, storage
from geoclue.arrays import Floats, Pixels, read_only
from geoclue.encoding.devices import Embedder
from geoclue.encoding.overlays import OverlayDetector
from geoclue.encoding.store import VectorStore
from geoclue.errors import Failure, PhotoError
from geoclue.photos import views
from geoclue.photos.crops import Box, part
from geoclue.photos.files import sha256_of
from geoclue.photos.metadata import Metadata
from geoclue.photos.opening import Opened, open_photo
from geoclue.photos.photo import File, Photo
from geoclue.photos.preprocessing import Preprocessing
from geoclue.photos.views import WHOLE, Framing, Views
from geoclue.threads import allowed_cores, map_in_order

_CHECKED_ON = 3  # How many of the first run's photos join the check of a new compilation.

Embedded = tuple[Floats, dict[str, Any]]
"""A row for each view, and notes on how the file was looked at."""


@dataclass(frozen=True)
class Wanted:
    """What to take from each file while it is open."""

    framing: Framing = WHOLE
    picture_sides: Sequence[int] = ()
    preview_side: Callable[[int], int] | None = None
    """From a file's position among them all; 0 for only its SHA-256."""


def read_photos(
    embedders: Sequence[Embedder], files: Sequence[str], cache: bool, wanted: Wanted | None = None
) -> Iterator[Photo | Failure]:
    """One result for each file, in order, as they finish. Identical encoders run once."""
    wanted, start = wanted or Wanted(), 0
    # A mistyped name must not cost a download and a compilation.
    while start < len(files) and (error := _header_error(files[start])):
        yield Failure(files[start], error)
        start += 1
    if not (files := files[start:]):
        return
    keys = [one.encoder.key_of("image") for one in embedders]
    with ExitStack() as stores, progress.task("Reading photos", len(files)) as advance:
        passes = {
            key: _EncoderPass(embedder, files, wanted.framing, stores if cache else None)
            for key, embedder in dict(zip(keys, embedders, strict=True)).items()
        }

        def read(numbers: range) -> list[Photo | Failure]:
            opened = [_decode(files[number], number, passes, wanted) for number in numbers]
            for key, one in passes.items():
                todo = [f for f in opened if isinstance(f, _Decoded) and key not in f.embedded]
                for file, embedded in zip(todo, one.embed(todo), strict=True):
                    file.embedded[key] = embedded
            width = embedders[0].encoder.width
            return [f if isinstance(f, Failure) else f.photo(keys, width, wanted) for f in opened]

        size = min(passes[keys[0]].runner.batch_size, -(-len(files) // allowed_cores()))
        batches = (range(len(files))[at : at + size] for at in range(0, len(files), size))
        for photos in map_in_order(read, batches):
            advance(len(photos))
            yield from photos


def readable_views(files: Sequence[str], preprocessing: Preprocessing) -> Iterator[Pixels]:
    for path in files:
        with suppress(PhotoError):
            with open_photo(path) as opened:
                found = views.read_views(opened, preprocessing.least_side)
            yield views.to_square(found.pictures[0], preprocessing)


def _header_error(path: str) -> str | None:
    try:
        with open_photo(path):
            return None
    except PhotoError as error:
        return str(error)


@dataclass(frozen=True)
class _Decoded:
    file: File
    metadata: Metadata
    views: dict[int, Views]
    embedded: dict[str, Embedded]

    def photo(self, keys: list[str], width: int | None, wanted: Wanted) -> Photo:
        notes, pixels = self.embedded[keys[0]][1], {}
        for side in wanted.picture_sides:
            pictures, boxes = self.views[side].pictures, notes.get("kept", ())
            if len(boxes) == len(pictures):  # At another size, other frames may count as repeats.
                pictures = [part(p, b) if b else p for p, b in zip(pictures, boxes, strict=True)]
            pixels[side] = pictures
        return Photo(
            (self.file,),
            tuple(read_only(self.embedded[key][0]) for key in keys),
            width,
            notes["kind"],
            tuple(notes["left_out"]),
            notes["has_overlay"],
            self.metadata,
            wanted.framing,
            pixels=pixels,
        )


class _EncoderPass:
    """One encoder's part of a run."""

    def __init__(
        self, embedder: Embedder, files: Sequence[str], framing: Framing, stores: ExitStack | None
    ) -> None:
        encoder, self._framing, self._alone = embedder.encoder, framing, len(files) == 1
        self.preprocessing = preprocessing = encoder.preprocessing
        self.runner = embedder.runner(
            "image",
            work=len(files) * (preprocessing.size / 224) ** 2,
            samples=lambda: list(islice(readable_views(files, preprocessing), _CHECKED_ON)),
        )
        self._detector = OverlayDetector.of(encoder)
        recipe = storage.fingerprint(views.VERSION, self._detector and self._detector.bar)
        name = f"photos-{encoder.key_of('image')}-{self.runner.precision}-{recipe}"
        self.store = stores.enter_context(closing(VectorStore(name))) if stores else None
        self.suffix = "" if framing == WHOLE else storage.fingerprint(framing)

    def embed(self, files: Sequence[_Decoded]) -> Iterator[Embedded]:
        each = [file.views[self.preprocessing.least_side] for file in files]
        vectors = iter(self._run([p for one in each for p in one.pictures]) if files else ())
        for file, one in zip(files, each, strict=True):
            features, notes = self._finish(one, vectors)
            if self.store:
                self.store.put({file.file.sha256 + self.suffix: features}, notes)
            yield features, notes

    def _finish(self, found: Views, vectors: Iterator[Floats]) -> Embedded:
        rows, kept, has_overlay = [], list[Box | None](), False
        for picture, vector in zip(found.pictures, vectors, strict=False):
            box = None
            if self._detector and self._detector.sees(vector):
                box, vector = self._detector.clear(picture, vector, self._run) or (None, vector)
                has_overlay |= box is None
            if self._framing.thorough:
                closer = views.closer_looks(part(picture, box) if box else picture)
                vector = np.mean([vector, *self._run(closer)], axis=0)
            rows.append(vector)
            kept.append(box)
        left_out = ["borders"] * found.had_borders + ["overlay"] * any(kept)
        notes = {"kind": found.kind, "left_out": left_out, "has_overlay": has_overlay, "kept": kept}
        return np.stack(rows), notes

    def _run(self, pictures: Sequence[Image.Image]) -> Floats:
        squares = [views.to_square(picture, self.preprocessing) for picture in pictures]
        return self.runner.embed(squares, self._alone)


def _decode(
    path: str, number: int, passes: dict[str, _EncoderPass], wanted: Wanted
) -> _Decoded | Failure:
    """Pixels are decoded only for what the cache does not hold."""
    crop, preview_side = wanted.framing.crop, wanted.preview_side
    try:
        with open_photo(path) as opened:
            metadata, embedded, sides = opened.metadata(), {}, set(wanted.picture_sides)
            is_hashed = preview_side or any(one.store for one in passes.values())
            sha256 = sha256_of(opened.file) if is_hashed else ""
            for key, one in passes.items():
                if stored := one.store and one.store.get_noted(sha256 + one.suffix):
                    embedded[key] = stored
                else:
                    sides.add(one.preprocessing.least_side)
            found = {side: views.read_views(opened, side, crop) for side in sorted(sides)}
            side = preview_side(number) if preview_side else 0
            preview = _preview(opened, side, wanted.framing) if side else None
            return _Decoded(File(str(path), sha256, preview), metadata, found, embedded)
    except PhotoError as error:
        return Failure(path, str(error))


def _preview(opened: Opened, side: int, framing: Framing) -> bytes:
    picture = views.read_frames(opened, side * 9 // 16, framing.crop)[0]
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    picture.info = {}  # Pillow would carry a comment over.
    picture.save(encoded := io.BytesIO(), "JPEG", quality=82)
    return encoded.getvalue()
