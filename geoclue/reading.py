"""Files to photos: each is opened once, with decoding and inference side by side."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from geoclue import progress, storage
from geoclue.arrays import Floats, Pixels, read_only
from geoclue.encoding.devices import Embedder
from geoclue.encoding.store import VectorStore
from geoclue.errors import Failure, PhotoError
from geoclue.photos import views
from geoclue.photos.files import sha256_of
from geoclue.photos.opening import Opened, open_photo
from geoclue.photos.photo import File, Line, Photo
from geoclue.photos.preprocessing import Preprocessing
from geoclue.photos.views import WHOLE, Framing
from geoclue.things.detectors import Detectors
from geoclue.threads import allowed_cores, map_in_order
from geoclue.writing import networks, overlays, signs
from geoclue.writing.looking import Look, Outline

_CHECKED_ON = 3  # How many of the first run's photos join the check of a new compilation.
_LEAST_SIDE_FOR_WRITING = 336


@dataclass(frozen=True)
class Wanted:
    """What to take from each file while it is open."""

    framing: Framing = WHOLE
    picture_sides: Sequence[int] = ()
    preview_side: Callable[[int], int] | None = None
    """From a file's position among them all; 0 for only its SHA-256."""
    reads_writing: bool = False
    tests_claims: bool = False
    """Writing is then sought harder, and a photo that has any is embedded without it, too."""


type Reading = Callable[
    [Sequence[Embedder], Sequence[str], bool, Wanted], Iterator[Photo | Failure]
]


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
    with ExitStack() as stores, progress.task("Reading photos", len(files)) as advance:

        def store(name: str) -> VectorStore | None:
            return stores.enter_context(closing(VectorStore(f"photos-{name}"))) if cache else None

        distinct = {one.encoder.key_of("image"): one for one in embedders}
        by_key = {
            key: _EncoderPass(one, files, wanted.framing, store) for key, one in distinct.items()
        }
        passes = [by_key[one.encoder.key_of("image")] for one in embedders]
        recipe = storage.fingerprint(
            views.VERSION,
            overlays.VERSION,
            signs.VERSION,
            networks.revision(),
            list(Outline.__annotations__),
        )
        reader = _Reader(passes, wanted, store(f"{recipe}-writing"))

        def read(numbers: range) -> list[Photo | Failure]:
            opened = [reader.decode(files[number], number) for number in numbers]
            jobs = [job for one in opened if isinstance(one, _Decoded) for job in one.jobs]
            for one in by_key.values():
                one.embed([job for job in dict.fromkeys(jobs) if job.by is one and job.views])
            return [one if isinstance(one, Failure) else one.finished() for one in opened]

        size = min(passes[0].runner.batch_size, -(-len(files) // allowed_cores()))
        batches = (range(len(files))[at : at + size] for at in range(0, len(files), size))
        for photos in map_in_order(read, batches):
            advance(len(photos))
            yield from photos


def readable_views(files: Sequence[str], preprocessing: Preprocessing) -> Iterator[Pixels]:
    for path in files:
        with suppress(PhotoError):
            with open_photo(path) as opened:
                found = views.read_frames(opened, preprocessing.least_side).views()
            yield views.to_square(found[0], preprocessing)


def _header_error(path: str) -> str | None:
    try:
        with open_photo(path):
            return None
    except PhotoError as error:
        return str(error)


@dataclass(eq=False)
class _Job:
    """One file's views for one encoder, or what the cache holds for them."""

    by: _EncoderPass
    key: str
    views: list[Image.Image]
    rows: Floats
    """For each view, its features and then what the detectors made of it."""


@dataclass(frozen=True)
class _Decoded:
    photo: Photo
    jobs: list[_Job]
    """One for each encoder, and perhaps as many again with the writing hidden."""
    outline: Outline

    def finished(self) -> Photo:
        count, first = len(self.photo.features), self.jobs[0]
        found = tuple(read_only(job.by.detectors.features(job.rows)) for job in self.jobs)
        things = first.by.detectors.sightings(first.rows, self.outline["views"])
        return replace(
            self.photo, features=found[:count], unwritten=found[count:] or None, things=things
        )


class _EncoderPass:
    """One encoder's part of a run."""

    def __init__(
        self,
        embedder: Embedder,
        files: Sequence[str],
        framing: Framing,
        store: Callable[[str], VectorStore | None],
    ) -> None:
        self.encoder, self._framing, self._alone = embedder.encoder, framing, len(files) == 1
        preprocessing, self.detectors = self.encoder.preprocessing, Detectors.of(self.encoder)
        self.side = max(preprocessing.least_side, _LEAST_SIDE_FOR_WRITING)
        self.runner = embedder.runner(
            "image",
            work=len(files) * (preprocessing.size / 224) ** 2,
            samples=lambda: list(islice(readable_views(files, preprocessing), _CHECKED_ON)),
        )
        self._store = store(
            f"{self.encoder.key_of('image')}-{self.runner.precision}-{views.VERSION}"
            f"{self.detectors.revision}"
        )

    def job(self, name: str, outline: Outline, look: Look, hidden: Sequence[Line]) -> _Job:
        """The key holds only what was painted out, so it outlasts a change in finding overlays."""
        changes = outline["covered"]
        changes += storage.fingerprint([(one.frame, one.box) for one in hidden]) if hidden else ""
        if self._store and (stored := self._store.get(name + changes)) is not None:
            return _Job(self, name + changes, [], stored)
        found = look.views(self.side, hidden) if changes else look.frames(self.side).views()
        return _Job(self, name + changes, found, np.zeros(0))

    def embed(self, jobs: Sequence[_Job]) -> None:
        pictures = [view for job in jobs for view in job.views]
        vectors: Iterator[Floats] = iter(self._run(pictures) if pictures else ())
        for job in jobs:
            job.rows = np.stack([next(vectors) for _ in job.views])
            for row, view in zip(
                job.rows, job.views if self._framing.thorough else (), strict=False
            ):
                looks = self.detectors.features(
                    np.vstack([row, self._run(views.closer_looks(view))])
                )
                row[: looks.shape[1]] = looks.mean(axis=0)
            if self._store:
                self._store.put({job.key: job.rows})

    def _run(self, pictures: Sequence[Image.Image]) -> Floats:
        squares = [views.to_square(picture, self.encoder.preprocessing) for picture in pictures]
        return self.detectors.applied(self.runner.embed(squares, self._alone))


class _Reader:
    """Decodes pixels only for what the caches do not hold."""

    def __init__(
        self, passes: list[_EncoderPass], wanted: Wanted, notes: VectorStore | None
    ) -> None:
        self._passes, self._wanted, self._notes = passes, wanted, notes
        self._suffix = "" if wanted.framing == WHOLE else storage.fingerprint(wanted.framing)

    def decode(self, path: str, number: int) -> _Decoded | Failure:
        try:
            with open_photo(path) as opened:
                return self._decode(opened, str(path), number)
        except PhotoError as error:
            return Failure(path, str(error))

    def _decode(self, opened: Opened, path: str, number: int) -> _Decoded:
        wanted, first, metadata = self._wanted, self._passes[0], opened.metadata()
        sha256, look = sha256_of(opened.file), Look(opened, wanted.framing)
        name = f"{sha256}{self._suffix}{opened.turned_by_sidecar or ''}"
        outlines = {one.side: self._outline(name, look, one.side) for one in self._passes}
        outline, lines = outlines[first.side], tuple[Line, ...]()
        if wanted.reads_writing or wanted.tests_claims:
            lines += self._lines(f"{name} {first.side} read", lambda: look.writing(first.side))
        if wanted.tests_claims:
            lines += self._lines(
                f"{name} {first.side} missed", lambda: look.missed_writing(first.side)
            )
        jobs = []
        for hidden in [(), lines][: 1 + (wanted.tests_claims and bool(lines))]:
            own = {
                one: one.job(name, outlines[one.side], look, hidden) for one in set(self._passes)
            }
            jobs += [own[one] for one in self._passes]
        pixels = {
            side: look.views(max(side, first.side))
            if outline["covered"]
            else look.frames(side).views()
            for side in wanted.picture_sides
        }
        side = wanted.preview_side(number) if wanted.preview_side else 0
        photo = Photo(
            (File(path, sha256, _preview(opened, side, wanted.framing) if side else None),),
            tuple(job.rows for job in jobs[: len(self._passes)]),
            first.encoder.width,
            outline["kind"],
            tuple(outline["left_out"]),
            tuple(tuple(map(tuple, boxes)) for boxes in outline["overlays"]),  # type: ignore[arg-type]
            lines,
            metadata=metadata,
            framing=wanted.framing,
            pixels=pixels,
        )
        return _Decoded(photo, jobs, outline)

    def _outline(self, name: str, look: Look, side: int) -> Outline:
        outline: Outline = self._noted(key := f"{name} {side}") or self._note(
            key, look.outline(side)
        )
        return outline

    def _lines(self, key: str, read: Callable[[], list[Line]]) -> tuple[Line, ...]:
        if stored := self._noted(key):
            lines = [Line(**one | {"box": tuple(one["box"])}) for one in stored["lines"]]
            if stored["readable"] == signs.readable(lines):
                return tuple(lines)
        lines = read()
        self._note(key, {"lines": list(map(vars, lines)), "readable": signs.readable(lines)})
        return tuple(lines)

    def _noted(self, key: str) -> Any:
        stored = self._notes and self._notes.get_noted(key)
        return stored and stored[1]

    def _note(self, key: str, notes: Any) -> Any:
        if self._notes:
            self._notes.put({key: np.zeros(0)}, notes)
        return notes


def _preview(opened: Opened, side: int, framing: Framing) -> bytes:
    picture = views.shown(opened, side * 9 // 16, framing.crop)[0]
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    picture.info = {}  # Pillow would carry a comment over.
    picture.save(encoded := io.BytesIO(), "JPEG", quality=82)
    return encoded.getvalue()
