"""The one path from photo files to answers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np

from geoclue import DEFAULT_ENCODER, progress, registry
from geoclue.arrays import Floats
from geoclue.atlas.places import Atlas, load_atlas
from geoclue.clues.books import ClueBook, open_book
from geoclue.clues.importing import NO_CLUES
from geoclue.encoding.devices import Device, Towers, require_device
from geoclue.encoding.photos import EmbeddedPhoto, embed_photos
from geoclue.encoding.texts import embed_texts
from geoclue.errors import DataError, PhotoError, UsageError
from geoclue.locating import calibration
from geoclue.locating.answer import Answer, Failure, Verification
from geoclue.locating.answering import Answerer
from geoclue.locating.calibration import Calibration
from geoclue.locating.claims import Claim
from geoclue.locating.evidence import EvidenceReader, Scales
from geoclue.locating.knowledge import Knowledge
from geoclue.locating.priors import PriorContext, read_statement
from geoclue.locating.weighed import Weighed
from geoclue.photos.finding import find_photos
from geoclue.threads import in_timely_batches, one_blas_thread

DEFAULT_CLUES = ("guide",)
PathLike = str | os.PathLike[str]


class Locator:
    """Locates photos. Nothing loads until it is needed, and it stays loaded for later calls.

    `clues` names the sources that explain each answer. `places` is a CSV file of candidates to use
    in place of the atlas. With `cache` off, stored photo embeddings are neither read nor written.
    """

    def __init__(
        self,
        encoder: str = DEFAULT_ENCODER,
        *,
        clues: Sequence[str] | None = None,
        places: PathLike | None = None,
        device: Device = "auto",
        cache: bool = True,
    ) -> None:
        require_device(device)
        self._encoder_name, self._places = encoder, places
        self._device, self._cache = device, cache
        chosen = _several(DEFAULT_CLUES if clues is None else clues)
        self.clue_sources = [source for source in dict.fromkeys(chosen) if source != NO_CLUES]
        self._books: dict[str, ClueBook] = {}

    def predict(
        self,
        photo: PathLike,
        *,
        priors: Sequence[str] = (),
        exclude: Sequence[str] = (),
        top: int = 5,
    ) -> Answer:
        """Locate one photo. Raises `PhotoError` if it cannot be read."""
        return _only(self.predict_many([_file(photo)], priors=priors, exclude=exclude, top=top))

    def verify(
        self,
        photo: PathLike,
        claim: str,
        *,
        priors: Sequence[str] = (),
        exclude: Sequence[str] = (),
        top: int = 5,
    ) -> Verification:
        """Test the claim that one photo was taken in a country, region or town."""
        files = [_file(photo)]
        result = _only(
            self.predict_many(files, claim=claim, priors=priors, exclude=exclude, top=top)
        )
        assert isinstance(result, Verification)
        return result

    def predict_many(
        self,
        photos: Iterable[PathLike],
        *,
        priors: Sequence[str] = (),
        exclude: Sequence[str] = (),
        claim: str | None = None,
        top: int = 5,
    ) -> Iterator[Answer | Failure]:
        """One result for each file and each photo in a folder, in order, as they are ready.

        With a `claim`, each answer is a `Verification`.
        """
        if top < 1:
            raise UsageError("top must be at least 1.")
        knowledge = self.understand(priors, exclude)
        tested = None if claim is None else Claim.read(claim, knowledge)
        answerer = Answerer(self, [self.book(source) for source in self.clue_sources], top)
        files = find_photos([photos] if isinstance(photos, str | os.PathLike) else photos)
        return (
            result if isinstance(result, Failure) else answerer.answer(result, tested)
            for result in self.weigh(files, [knowledge] * len(files))
        )

    # What follows serves evaluation and calibration, and is not part of the stable API.

    def understand(self, given: Sequence[str] = (), exclude: Sequence[str] = ()) -> Knowledge:
        """Read and combine priors. Raises `PriorError` before any photo is touched."""
        context = PriorContext(self.atlas, self._likeness_to)
        statements = [read_statement(text, context) for text in _several(given)]
        statements += [read_statement(text, context, excluded=True) for text in _several(exclude)]
        return Knowledge(self.atlas, statements)

    def embed(self, files: Sequence[str]) -> Iterator[EmbeddedPhoto]:
        with progress.task("Reading photos", len(files)) as advance:
            for photo in embed_photos(self.towers, files, self._cache):
                advance(1)
                yield photo

    def weigh(
        self, files: Sequence[str], knowledge: Sequence[Knowledge]
    ) -> Iterator[Weighed | Failure]:
        """The belief for each file, given the knowledge that stands at the same position."""
        with one_blas_thread(len(files) > 1), ThreadPoolExecutor(1) as aside:
            # Shipped vectors load while the first photo is decoded. Without any, this could load
            # torch, which the first photo may be doing too.
            loading = aside.submit(lambda: self.scales) if self.towers.encoder.shipped else None
            for batch in in_timely_batches(zip(self.embed(files), knowledge, strict=True)):
                vectors = [photo.vector for photo, _ in batch if photo.vector is not None]
                limits = [known.limits for photo, known in batch if photo.vector is not None]
                if vectors:
                    # First: it tells the reader which clues are evidence.
                    scales = loading.result() if loading else self.scales
                    found = iter(self.reader.read(np.stack(vectors), limits))
                for photo, known in batch:
                    if photo.error is not None:
                        yield Failure(photo.file, photo.error)
                        continue
                    evidence = next(found)
                    sums = scales.background(evidence), scales.total(evidence)
                    yield Weighed(photo, evidence, known, *sums)

    def use(self, fitted: Calibration) -> None:
        """Weigh evidence by this calibration from now on."""
        self.calibration = fitted
        vars(self).pop("scales", None)

    def book(self, source: str) -> ClueBook:
        if source not in self._books:
            self._books[source] = open_book(source, self.towers)
        return self._books[source]

    @cached_property
    def atlas(self) -> Atlas:
        if self._places is None:
            return load_atlas()
        from geoclue.atlas.user_places import read_places

        return read_places(Path(self._places))

    @cached_property
    def towers(self) -> Towers:
        return Towers(registry.load_encoder(self._encoder_name, needs_text=True), self._device)

    @cached_property
    def reader(self) -> EvidenceReader:
        return EvidenceReader(self.towers, self.atlas)

    @cached_property
    def calibration(self) -> Calibration:
        return calibration.choose(self.towers.encoder, self.atlas)

    @cached_property
    def scales(self) -> Scales:
        """The fitted clues are evidence whichever are shown, so `clues` never changes an answer."""
        self.reader.clue_books = [
            self.book(source)
            for source, revision in self.calibration.clue_sources.items()
            if self._revision_of(source) == revision
        ]
        return Scales(self.calibration, self.reader.background)

    def _revision_of(self, source: str) -> str | None:
        try:
            return self.book(source).revision
        except (UsageError, DataError):  # Removed since the fit; answers say "not calibrated".
            return None

    def _likeness_to(self, text: str) -> Floats:
        return self.reader.likeness_to_text(embed_texts(self.towers, [text]))


def _several(texts: Sequence[str]) -> Sequence[str]:
    """A bare string is a sequence too, of letters that nobody means."""
    return [texts] if isinstance(texts, str) else texts


def _file(photo: PathLike) -> PathLike:
    if Path(photo).is_dir():
        raise UsageError(f"{os.fspath(photo)} is a folder; use predict_many.")
    return photo


def _only(results: Iterable[Answer | Failure]) -> Answer:
    [result] = results
    if isinstance(result, Failure):
        raise PhotoError(f"{result.file}: {result.error}")
    return result
