"""Photo files to vectors: decoding and inference side by side, each photo done once."""

from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
from PIL import Image

from geoclue import progress, storage
from geoclue.arrays import Floats, Pixels, unit
from geoclue.encoding.devices import Tower, Towers
from geoclue.encoding.encoder import Encoder
from geoclue.encoding.overlays import OverlayDetector
from geoclue.encoding.store import VectorStore
from geoclue.errors import Failure, PhotoError
from geoclue.photos import views
from geoclue.photos.files import open_file, sha256_of
from geoclue.photos.metadata import Metadata
from geoclue.photos.opening import open_photo
from geoclue.photos.preprocessing import Preprocessing
from geoclue.photos.views import Framing, Views
from geoclue.threads import allowed_cores, map_in_order

_CHECKED_ON = 3  # How many of the first run's photos join the check of a new compilation.
WHOLE = Framing()


@dataclass
class EmbeddedPhoto:
    file: str
    features: Floats
    """A row for each distinct picture in the file, as the encoder gave it."""
    width: int | None = None
    """How many of a row's first numbers are the embedding, if not all."""
    kind: str = "photo"
    left_out: list[str] = field(default_factory=list)
    """Of "borders" and "overlay"."""
    has_overlay: bool = False
    """One that no cut along an edge could remove."""
    metadata: Metadata = field(default_factory=Metadata)
    files: list[str] | None = None
    """Set when several files are judged together."""

    @cached_property
    def views(self) -> Floats:
        """A unit vector for each picture."""
        return unit(self.features[:, : self.width])

    @cached_property
    def vector(self) -> Floats:
        """One unit vector for the whole file."""
        return unit(self.views.sum(axis=0))


def embed_photos(
    towers: Towers, files: Sequence[str], cache: bool, framing: Framing = WHOLE
) -> Iterator[EmbeddedPhoto | Failure]:
    """One result for each file, in order, as they finish."""
    preprocessing = towers.encoder.preprocessing
    # A mistyped name must not cost a download and a compilation.
    start = 0
    while start < len(files) and (error := _header_error(files[start])):
        yield Failure(files[start], error)
        start += 1
    if not (files := files[start:]):
        return

    tower = towers.tower(
        "image",
        work=len(files) * (preprocessing.size / 224) ** 2,
        samples=lambda: list(islice(readable_views(files, preprocessing), _CHECKED_ON)),
    )
    detector = OverlayDetector.of(towers.encoder)
    recipe = storage.fingerprint(views.VERSION, detector and detector.bar)
    name = f"photos-{towers.encoder.key_of('image')}-{tower.precision}-{recipe}"
    size = min(tower.batch_size, -(-len(files) // allowed_cores()))
    batches = (files[start : start + size] for start in range(0, len(files), size))
    with closing(VectorStore(name)) if cache else nullcontext() as store:
        embedder = _Embedder(tower, towers.encoder, framing, detector, store, len(files) == 1)
        for photos in map_in_order(embedder.embed_files, batches):
            yield from photos


def embed_with_each(
    towers: Sequence[Towers], files: Sequence[str], cache: bool, framing: Framing = WHOLE
) -> Iterator[list[EmbeddedPhoto] | Failure]:
    """Each file by several encoders, of which any two that are the same run once."""
    keys = [one.encoder.key_of("image") for one in towers]
    distinct = dict(zip(keys, towers, strict=True))
    streams = [embed_photos(one, files, cache, framing) for one in distinct.values()]
    with progress.task("Reading photos", len(files)) as advance:
        for results in zip(*streams, strict=True):
            advance(1)
            read = {
                k: r for k, r in zip(distinct, results, strict=True) if not isinstance(r, Failure)
            }
            failure = next((result for result in results if isinstance(result, Failure)), None)
            yield failure or [read[key] for key in keys]


def readable_views(files: Sequence[str], preprocessing: Preprocessing) -> Iterator[Pixels]:
    for path in files:
        with suppress(PhotoError), open_file(path) as file:
            found = views.read_views(open_photo(file), preprocessing.least_side)
            yield views.to_square(found.pictures[0], preprocessing)


def _header_error(path: str) -> str | None:
    try:
        with open_file(path) as file:
            open_photo(file)
    except PhotoError as error:
        return str(error)
    return None


@dataclass(frozen=True)
class _Decoded:
    file: str
    key: str
    views: Views
    metadata: Metadata


@dataclass(frozen=True)
class _Embedder:
    tower: Tower
    encoder: Encoder
    framing: Framing
    detector: OverlayDetector | None
    store: VectorStore | None
    alone: bool

    def embed_files(self, files: Sequence[str]) -> list[EmbeddedPhoto | Failure]:
        read = [self._read(file) for file in files]
        pictures = [p for one in read if isinstance(one, _Decoded) for p in one.views.pictures]
        vectors = iter(self._embed(pictures) if pictures else ())
        return [self._finish(one, vectors) if isinstance(one, _Decoded) else one for one in read]

    def _read(self, path: str) -> _Decoded | EmbeddedPhoto | Failure:
        try:
            with open_file(path) as file:
                opened, key = open_photo(file), ""
                metadata = opened.metadata()
                if self.store:
                    key = sha256_of(file)
                    key += "" if self.framing == WHOLE else storage.fingerprint(self.framing)
                    if stored := self.store.get_noted(key):
                        return EmbeddedPhoto(
                            path, stored[0], self.encoder.width, **stored[1], metadata=metadata
                        )
                found = views.read_views(
                    opened, self.encoder.preprocessing.least_side, self.framing.crop
                )
                return _Decoded(path, key, found, metadata)
        except PhotoError as error:
            return Failure(path, str(error))

    def _finish(self, decoded: _Decoded, vectors: Iterator[Floats]) -> EmbeddedPhoto:
        rows, cleared = [], []
        for picture, vector in zip(decoded.views.pictures, vectors, strict=False):
            if self.detector and self.detector.sees(vector):
                cleared.append(self.detector.clear(picture, vector, self._embed))
                picture, vector = cleared[-1] or (picture, vector)
            if self.framing.thorough:
                vector = np.mean([vector, *self._embed(views.closer_looks(picture))], axis=0)
            rows.append(vector)
        left_out = ["borders"] * decoded.views.had_borders + ["overlay"] * any(cleared)
        photo = EmbeddedPhoto(
            decoded.file,
            np.stack(rows),
            self.encoder.width,
            decoded.views.kind,
            left_out,
            not all(cleared),
            decoded.metadata,
        )
        if self.store:
            notes = {"kind": photo.kind, "left_out": left_out, "has_overlay": photo.has_overlay}
            self.store.put({decoded.key: photo.features}, notes)
        return photo

    def _embed(self, pictures: Sequence[Image.Image]) -> Floats:
        squares = [views.to_square(picture, self.encoder.preprocessing) for picture in pictures]
        return self.tower.embed(squares, self.alone)
