"""What a program calls to locate photos."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, TypedDict, Unpack

from geoclue.errors import Failure, PhotoError, UsageError
from geoclue.locating.answer import Answer, Verification
from geoclue.locating.answering import Answerer
from geoclue.locating.claims import Claim
from geoclue.locating.engine import Engine, PathLike
from geoclue.locating.together import MOST_FILES
from geoclue.locating.weighed import Weighed
from geoclue.photos.crops import Crop
from geoclue.photos.files import InMemory
from geoclue.photos.finding import find_photos
from geoclue.photos.views import Framing


class Onlooker(Protocol):
    """Sees each result with the belief behind it, as a `Report` does."""

    def add(self, answer: Answer, weighed: Weighed, engine: Engine, framing: Framing) -> None: ...

    def add_failure(self, failure: Failure) -> None: ...


class Asking(TypedDict, total=False):
    """The options of `predict_many` that `predict` and `verify` pass on."""

    priors: Sequence[str]
    exclude: Sequence[str]
    top: int
    crop: str | None
    thorough: bool
    report: Onlooker | None


class Locator(Engine):
    """Locates photos. Nothing loads until it is needed, and it stays loaded for later calls.

    `model` is a trained model's folder or Hub name, whose encoder is then the default. `clues`
    names the sources that explain each answer. `places` is a CSV file of candidates to use in place
    of the atlas. `calibration` is the name or file of one of your own. With `cache` off, stored
    photo embeddings are neither read nor written.
    """

    def predict(self, photo: PathLike | Sequence[PathLike], **options: Unpack[Asking]) -> Answer:
        """Locate one photo, or a list of views of one spot. Raises `PhotoError` for a bad file."""
        return self._one(photo, None, options)

    def verify(
        self, photo: PathLike | Sequence[PathLike], claim: str, **options: Unpack[Asking]
    ) -> Verification:
        """Test the claim that a photo was taken in a country, region or town."""
        result = self._one(photo, claim, options)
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
        together: bool = False,
        crop: str | None = None,
        thorough: bool = False,
        report: Onlooker | None = None,
    ) -> Iterator[Answer | Failure]:
        """One result for each file and each photo in a folder, in order, as they are ready.

        With a `claim`, each answer is a `Verification`. `together` gives one answer for all the
        files that can be read, after a `Failure` for each that cannot.
        """
        if top < 1:
            raise UsageError("top must be at least 1.")
        framing = Framing(None if crop is None else Crop.read(crop), thorough)
        knowledge = self.understand(priors, exclude)
        tested = None if claim is None else Claim.read(claim, knowledge)
        files = find_photos([photos] if isinstance(photos, str | os.PathLike) else photos)
        if together and len(files) > MOST_FILES:
            raise UsageError(
                f"At most {MOST_FILES} files can be judged together, and these are {len(files):,}."
            )
        # A trained model explains itself by the clues that it attends to, unless others are named.
        has_own = self._clues is None and self.trained and self.trained.model.clues.clues
        books = [] if has_own else [self.book(source) for source in self.clue_sources]
        answerer = Answerer(self, books, bool(has_own), top, tested, framing)
        spots = [files] if together else [[file] for file in files]

        def results() -> Iterator[Answer | Failure]:
            for weighed in self.weigh(spots, [knowledge] * len(spots), framing, together):
                if isinstance(weighed, Failure):
                    if report is not None:
                        report.add_failure(weighed)
                    yield weighed
                    continue
                answer = answerer.answer(weighed)
                if report is not None:
                    report.add(answer, weighed, self, framing)
                yield answer

        return results()

    def _one(
        self, photo: PathLike | Sequence[PathLike], claim: str | None, options: Asking
    ) -> Answer:
        is_one = isinstance(photo, str | os.PathLike)
        files = [photo] if isinstance(photo, str | os.PathLike) else list(photo)
        if not files or (is_one and not isinstance(photo, InMemory) and Path(files[0]).is_dir()):
            raise UsageError("Give a file, or a list of views; for a folder, use predict_many.")
        result, *_ = self.predict_many(files, claim=claim, together=not is_one, **options)
        if isinstance(result, Failure):
            raise PhotoError(f"{result.file}: {result.error}")
        return result
