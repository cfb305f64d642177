"""Photo files to unit vectors: decoding and inference side by side, each photo done once."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field
from itertools import islice

from geoclue.arrays import Floats, Pixels, unit
from geoclue.encoding.devices import Tower, Towers
from geoclue.encoding.encoder import Preprocessing
from geoclue.encoding.store import VectorStore
from geoclue.errors import PhotoError
from geoclue.photos import views
from geoclue.photos.metadata import Metadata, read_metadata
from geoclue.photos.reading import open_file, open_image
from geoclue.threads import allowed_cores, map_in_order

_CHECKED_ON = 3  # How many of the first run's photos join the check of a new compilation.


@dataclass
class EmbeddedPhoto:
    """Has either a vector or an error."""

    file: str
    vector: Floats | None = None
    error: str | None = None
    sha256: str = ""
    """The cache's key; empty without a cache."""
    metadata: Metadata = field(default_factory=Metadata)


def embed_photos(towers: Towers, files: Sequence[str], cache: bool) -> Iterator[EmbeddedPhoto]:
    """One result for each file, in order, as they finish."""
    preprocessing = towers.encoder.preprocessing
    # A mistyped name must not cost a download and a compilation.
    start = 0
    while start < len(files) and (error := _header_error(files[start])):
        yield EmbeddedPhoto(files[start], error=error)
        start += 1
    if not (files := files[start:]):
        return

    tower = towers.tower(
        "image",
        work=len(files) * (preprocessing.size / 224) ** 2,
        samples=lambda: list(islice(readable_views(files, preprocessing), _CHECKED_ON)),
    )
    name = f"photos-{towers.encoder.key}-{tower.precision}-{views.VERSION}"
    size = min(tower.batch_size, -(-len(files) // allowed_cores()))
    batches = (files[start : start + size] for start in range(0, len(files), size))
    with closing(VectorStore(name)) if cache else nullcontext() as store:

        def embed(batch: Sequence[str]) -> list[EmbeddedPhoto]:
            return _embed_batch(batch, preprocessing, tower, store, alone=len(files) == 1)

        for photos in map_in_order(embed, batches):
            yield from photos


def readable_views(files: Sequence[str], preprocessing: Preprocessing) -> Iterator[Pixels]:
    for path in files:
        with suppress(PhotoError), open_file(path) as file:
            yield views.make_view(open_image(file), preprocessing)


def _header_error(path: str) -> str | None:
    try:
        with open_file(path) as file:
            open_image(file)
    except PhotoError as error:
        return str(error)
    return None


def _embed_batch(
    files: Sequence[str],
    preprocessing: Preprocessing,
    tower: Tower,
    store: VectorStore | None,
    alone: bool,
) -> list[EmbeddedPhoto]:
    photos = [EmbeddedPhoto(file) for file in files]
    waiting: list[tuple[EmbeddedPhoto, Pixels]] = []
    for photo in photos:
        try:
            with open_file(photo.file) as file:
                image = open_image(file)
                photo.metadata = read_metadata(image)
                if store:
                    file.seek(0)
                    photo.sha256 = hashlib.file_digest(file, "sha256").hexdigest()
                    photo.vector = store.get(photo.sha256)
                if photo.vector is None:
                    waiting.append((photo, views.make_view(image, preprocessing)))
        except PhotoError as error:
            photo.error = str(error)
    if waiting:
        vectors = tower.embed([view for _, view in waiting], alone)
        for (photo, _), vector in zip(waiting, vectors, strict=True):
            photo.vector = vector
        if store:
            store.put({photo.sha256: v for (photo, _), v in zip(waiting, vectors, strict=True)})
    for photo in photos:
        photo.vector = None if photo.vector is None else unit(photo.vector)
    return photos
