"""The one path from photo files to answers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from geoclue import DEFAULT_ENCODER, __version__, progress, registry
from geoclue.arrays import Floats, softmax
from geoclue.atlas.places import Atlas, load_atlas
from geoclue.encoding.devices import Device, Towers, require_device
from geoclue.encoding.photos import EmbeddedPhoto, embed_photos
from geoclue.encoding.texts import embed_texts, text_side
from geoclue.errors import PhotoError, UsageError
from geoclue.locating import calibration, priors, remarks
from geoclue.locating.answer import Answer, Failure, MadeWith, UnderstoodPrior
from geoclue.locating.belief import Belief
from geoclue.locating.calibration import Calibration
from geoclue.locating.evidence import EvidenceReader, PhotoEvidence, Scales
from geoclue.photos.finding import find_photos
from geoclue.threads import in_timely_batches, one_blas_thread

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Knowledge:
    """A user's priors, understood and combined."""

    statements: list[priors.Statement]
    log_weights: Floats
    atlas: Atlas


@dataclass(frozen=True)
class Weighed:
    """A photo's evidence, and the belief that follows from it and the user's knowledge."""

    photo: EmbeddedPhoto
    knowledge: Knowledge
    evidence: PhotoEvidence
    unaided: Floats
    """Log-weights without the user's knowledge."""
    belief: Belief


class Locator:
    """Locates photos. Nothing loads until it is needed, and it stays loaded for later calls.

    `places` is a CSV file of candidates to use in place of the atlas. With `cache` off, stored
    photo embeddings are neither read nor written.
    """

    def __init__(
        self,
        encoder: str = DEFAULT_ENCODER,
        *,
        places: PathLike | None = None,
        device: Device = "auto",
        cache: bool = True,
    ) -> None:
        require_device(device)
        self._encoder_name, self._places = encoder, places
        self._device, self._cache = device, cache

    def predict(
        self,
        photo: PathLike,
        *,
        priors: Sequence[str] = (),
        exclude: Sequence[str] = (),
        top: int = 5,
    ) -> Answer:
        """Locate one photo. Raises `PhotoError` if it cannot be read."""
        if Path(photo).is_dir():
            raise UsageError(f"{os.fspath(photo)} is a folder; use predict_many.")
        [result] = self.predict_many([photo], priors=priors, exclude=exclude, top=top)
        if isinstance(result, Failure):
            raise PhotoError(f"{result.file}: {result.error}")
        return result

    def predict_many(
        self,
        photos: Iterable[PathLike],
        *,
        priors: Sequence[str] = (),
        exclude: Sequence[str] = (),
        top: int = 5,
    ) -> Iterator[Answer | Failure]:
        """Locate files and the photos in folders, yielding one result each, in order."""
        if top < 1:
            raise UsageError("top must be at least 1.")
        knowledge = self.understand(priors, exclude)
        files = find_photos(photos)
        return (
            result if isinstance(result, Failure) else self.answer(result, top)
            for result in self.weigh(files, [knowledge] * len(files))
        )

    def understand(self, given: Sequence[str] = (), exclude: Sequence[str] = ()) -> Knowledge:
        """Read and combine priors. Raises `PriorError` before any photo is touched."""
        context = priors.PriorContext(self.atlas, self._likeness_to)
        statements = [
            priors.read_statement(text, context, excluded)
            for texts, excluded in ((given, False), (exclude, True))
            for text in ([texts] if isinstance(texts, str) else texts)
        ]
        log_weights = priors.combine(statements, len(self.atlas), lambda: self.scales.before_photo)
        return Knowledge(statements, log_weights, priors.with_stand_ins(self.atlas, statements))

    def embed(self, files: Sequence[str]) -> Iterator[EmbeddedPhoto]:
        text_side(self.towers.encoder)  # Refuse before the photos are embedded, not after.
        with progress.task("Reading photos", len(files)) as advance:
            for photo in embed_photos(self.towers, files, self._cache):
                advance(1)
                yield photo

    def weigh(
        self, files: Sequence[str], knowledge: Sequence[Knowledge]
    ) -> Iterator[Weighed | Failure]:
        """The belief for each file, given the knowledge that stands at the same position."""
        with one_blas_thread(len(files) > 1):
            for batch in in_timely_batches(zip(self.embed(files), knowledge, strict=True)):
                read = [(p.vector, known.log_weights) for p, known in batch if p.vector is not None]
                vectors, log_weights = [v for v, _ in read], [w for _, w in read]
                found = iter(self.reader.read(np.stack(vectors), log_weights) if read else [])
                for photo, known in batch:
                    if photo.error is not None:
                        yield Failure(photo.file, photo.error)
                        continue
                    evidence = next(found)
                    unaided = self.scales.total(evidence)
                    belief = Belief(known.atlas, softmax(unaided + known.log_weights))
                    yield Weighed(photo, known, evidence, unaided, belief)

    def answer(self, weighed: Weighed, top: int) -> Answer:
        belief, statements = weighed.belief, weighed.knowledge.statements
        encoder = self.towers.encoder
        pin = belief.pin(self.calibration.radius_share)
        background = self.scales.background(weighed.evidence)
        doubt = remarks.on_little_evidence(weighed, background)
        warnings = [doubt, *remarks.on_overruled_photo(weighed)]
        if not self.calibration.fitted_on:
            warnings.append(remarks.NOT_CALIBRATED)
        return Answer(
            file=weighed.photo.file,
            calibrated=bool(self.calibration.fitted_on),
            informative=doubt is None,
            warnings=[warning for warning in warnings if warning],
            countries=belief.countries(top),
            regions=belief.regions(top),
            places=belief.places(top),
            pin=pin,
            clues=[],
            priors=[UnderstoodPrior(s.given, s.understood) for s in statements],
            metadata=weighed.photo.metadata,
            made_with=MadeWith(__version__, encoder.name, encoder.revision),
        )

    def use(self, fitted: Calibration) -> None:
        """Weigh evidence by this calibration from now on."""
        self.calibration = fitted
        self.scales = Scales(fitted, self.reader.background)

    @cached_property
    def atlas(self) -> Atlas:
        if self._places is None:
            return load_atlas()
        from geoclue.atlas.user_places import read_places

        return read_places(Path(self._places))

    @cached_property
    def towers(self) -> Towers:
        return Towers(registry.load_encoder(self._encoder_name), self._device)

    @cached_property
    def reader(self) -> EvidenceReader:
        return EvidenceReader(self.towers, self.atlas)

    @cached_property
    def calibration(self) -> Calibration:
        return calibration.choose(self.towers.encoder, self.atlas)

    @cached_property
    def scales(self) -> Scales:
        return Scales(self.calibration, self.reader.background)

    def _likeness_to(self, text: str) -> Floats:
        return self.reader.likeness_to_text(embed_texts(self.towers, [text]))
