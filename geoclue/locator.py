"""What a program calls to locate photos."""

import copy
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TypedDict, Unpack

from geoclue import __version__, progress, registry
from geoclue.answers.answer import Answer, MadeWith, Verification
from geoclue.atlas.places import Atlas
from geoclue.calibration import stored
from geoclue.calibration.stored import Calibration
from geoclue.encoding.devices import Device, require_device
from geoclue.errors import Failure, PhotoError, UsageError
from geoclue.evidence import guard
from geoclue.evidence.contract import EvidenceContext, Source
from geoclue.hookspecs import EvidenceSpec
from geoclue.inference.knowledge import Knowledge, several
from geoclue.inference.prior import PriorContext
from geoclue.observation import Observation, Observer, PartlyRead, Question, Recorder
from geoclue.photos import finding
from geoclue.photos.files import InMemory
from geoclue.photos.photo import MOST_TOGETHER, Photo, together
from geoclue.photos.views import Framing
from geoclue.reading import Wanted
from geoclue.resources import PathLike, Resources
from geoclue.threads import helpers, map_in_order, once

_PREVIEW_SIDE = 1280


class PredictOptions(TypedDict, total=False):
    """Those of `predict_many` that `predict` and `verify` pass on."""

    priors: Sequence[str]
    exclude: Sequence[str]
    top: int
    crop: str | None
    thorough: bool
    report: Recorder | None
    why_not: str | None


class Locator:
    """Locates photos. Nothing loads until it is needed, and one locator serves many threads.

    `model` is a trained model's folder or Hub name, whose encoder is then the default. `clues`
    names the sources that explain each answer. `places` is a CSV file of candidates to use in place
    of the atlas. `calibration` is one of your own, or its name or file. `sources` adds sources of
    evidence, and `without` leaves some out. With `cache` off, stored photo embeddings are neither
    read nor written.
    """

    def __init__(
        self,
        encoder: str | None = None,
        *,
        model: PathLike | None = None,
        clues: Sequence[str] | None = None,
        places: PathLike | None = None,
        calibration: Calibration | PathLike | None = None,
        sources: Sequence[str] = (),
        without: Sequence[str] = (),
        device: Device = "auto",
        cache: bool = True,
    ) -> None:
        require_device(device)
        shown = None if clues is None else list(several(clues))
        self.resources = Resources(encoder, model, shown, places, device)
        self._asked, self._cache = calibration, cache
        self._with, self._without = list(several(sources)), list(several(without))

    def observe(
        self, photo: PathLike | Sequence[PathLike], crop: str | None = None, thorough: bool = False
    ) -> Observation:
        """Read one photo, or a list of views of one spot. Raises `PhotoError` for a bad file."""
        files, is_together = _one_spot(photo)
        wanted = everything(Framing.read(crop, thorough))
        return _only(self.observe_spots(_spots(files, is_together), wanted, is_together))

    def predict(
        self, photo: PathLike | Sequence[PathLike], **options: Unpack[PredictOptions]
    ) -> Answer:
        """Locate one photo, or a list of views of one spot. Raises `PhotoError` for a bad file."""
        files, is_together = _one_spot(photo)
        return _only(self.predict_many(files, together=is_together, **options))

    def verify(
        self,
        photo: PathLike | Sequence[PathLike],
        claim: str | Sequence[str],
        **options: Unpack[PredictOptions],
    ) -> Verification:
        """Test the claim that a photo was taken at a place, or several claims side by side."""
        files, is_together = _one_spot(photo)
        result = _only(self.predict_many(files, claim=claim, together=is_together, **options))
        assert isinstance(result, Verification)
        return result

    def predict_many(
        self,
        photos: Iterable[PathLike],
        *,
        priors: Sequence[str] = (),
        exclude: Sequence[str] = (),
        claim: str | Sequence[str] | None = None,
        top: int = 5,
        together: bool = False,
        crop: str | None = None,
        thorough: bool = False,
        report: Recorder | None = None,
        why_not: str | None = None,
    ) -> Iterator[Answer | Failure]:
        """One result for each file and each photo in a folder, in order, as they are ready.

        With a `claim`, each answer is a `Verification`. `together` gives one answer for all the
        files that can be read, after a `Failure` for each that cannot. `why_not` names a country to
        compare each answer with, in place of its runner-up.
        """
        previews = None if report is None else report.preview_sides(together)
        wanted = Wanted(Framing.read(crop, thorough), (), previews, tests_claims=claim is not None)
        question = Question.read(self._priors, priors, exclude, claim, top, why_not)
        given, passed = (
            [photos] if isinstance(photos, str | os.PathLike) else photos,
            Counter[str](),
        )
        spots = _spots(given, together, passed)
        _ = self.resources.shown_books, self.calibration, self._chosen  # Mistakes show at once.

        def results() -> Iterator[Answer | Failure]:
            for one in self.observe_spots(spots, wanted, together):
                if isinstance(one, Failure) and report is not None:
                    report.add_failure(one)
                yield one if isinstance(one, Failure) else one.reply(question, report)
            if line := finding.in_words(passed):
                progress.notice(line)

        return results()

    def with_calibration(self, calibration: Calibration) -> Locator:
        """Another locator, which shares what this one has loaded."""
        other = copy.copy(self)
        other.__dict__ = {name: value for name, value in vars(self).items() if name.startswith("_")}
        other.resources, other._asked = self.resources, calibration
        return other

    # What follows serves evaluation and fitting, and may change in any release.

    @property
    def atlas(self) -> Atlas:
        return self.resources.atlas

    def understand(self, priors: Sequence[str] = (), exclude: Sequence[str] = ()) -> Knowledge:
        return Knowledge.read(self._priors, priors, exclude)

    @once
    def calibration(self) -> Calibration:
        if isinstance(self._asked, Calibration):
            return self._asked
        own, asked = self.resources, None if self._asked is None else os.fspath(self._asked)
        return stored.choose(own.embedder.encoder, own.atlas, own.model_revision, asked)

    @once
    def observer(self) -> Observer:
        own, fitted, unopened = self.resources, self.calibration, dict[str, str]()
        context, encoder = (
            EvidenceContext(
                own.atlas, own.embed_texts, fitted, own, own.embedder.encoder, self._embedded
            ),
            own.embedder.encoder,
        )
        opened = {
            name: self._open(*chosen, context, unopened) for name, chosen in self._chosen.items()
        }
        model = own.trained.name if own.trained and "model" in opened else None
        places = own.places.name if own.places else None
        for name in {text.partition(":")[0].lower() for text in self._with} & set(opened):
            if opened[name] is None and name not in unopened:
                progress.notice(f"The source {name} has nothing to give with these settings.")
        observer = Observer(
            atlas=own.atlas,
            sources={name: source for name, source in opened.items() if source is not None},
            calibration=fitted,
            setup=own.setup,
            made_with=MadeWith(
                __version__, encoder.name, encoder.revision, model, fitted.name or None, places
            ),
            priors=self._priors,
            embedder=own.embedder,
            scene_wordings=own.name_vectors.general["scenes"] if own.name_vectors else None,
            books=own.shown_books,
            counted=own.counted_books(fitted),
            pixel_readers=frozenset(
                n for n, (spec, _) in self._chosen.items() if spec.picture_side
            ),
            occasional=frozenset(
                n for n, spec in registry.installed().evidence.specs.items() if spec.is_occasional
            ),
            unopened=unopened,
        )
        _ = observer.weights
        return observer

    def observe_spots(
        self,
        spots: Sequence[Sequence[str]],
        wanted: Wanted | None = None,
        is_together: bool = False,
    ) -> Iterator[Observation | Failure]:
        """A `Failure` for each file that cannot be read comes before its spot's observation."""
        read = self.read_files(spots, wanted, is_together)
        with helpers(1) as aside:
            if self._with:  # A source may refuse its argument.
                _ = self.observer
            elif self.resources.embedder.encoder.shipped:  # It loads while a photo is decoded.
                aside.submit(lambda: self.observer)
            for first in read:
                if isinstance(first, Failure):  # A mistyped name must not cost embedding names.
                    yield first
                else:
                    yield from self.observer.observe(chain([first], read), len(spots) > 1)

    def read_files(
        self,
        spots: Sequence[Sequence[str]],
        wanted: Wanted | None = None,
        is_together: bool = False,
    ) -> Iterator[PartlyRead | Failure]:
        own, files = self.resources, [file for spot in spots for file in spot]
        sides = [spec.picture_side for spec, _ in self._chosen.values() if spec.picture_side]
        embedders = own.embedders
        reads = any(spec.reads_writing for spec, _ in self._chosen.values())
        wanted = replace(wanted or Wanted(), picture_sides=sides, reads_writing=reads)
        photos = own.read_photos(embedders, files, self._cache, wanted)

        def by_spot() -> Iterator[Photo | Failure]:
            for spot in spots:
                found = list(islice(photos, len(spot)))
                yield from (one for one in found if isinstance(one, Failure))
                if views := [one for one in found if isinstance(one, Photo)]:
                    yield together(views) if is_together else views[0]
            yield from photos  # None is left, but this closes the cache.

        def read(one: Photo | Failure) -> PartlyRead | Failure:
            if isinstance(one, Failure):
                return one
            return self.observer.read_pixels(one) if sides else PartlyRead(one)

        return map_in_order(read, by_spot()) if sides else map(read, by_spot())

    def _embedded(self, files: Sequence[str]) -> Iterator[Photo | Failure]:
        own = self.resources
        return own.read_photos(own.embedders[:1], files, self._cache, Wanted())

    @property
    def _priors(self) -> PriorContext:
        return PriorContext(self.atlas, self.resources.likeness_to)

    @once
    def _chosen(self) -> dict[str, tuple[EvidenceSpec, str]]:
        """Each source of evidence with its argument."""
        shelf, asked = registry.installed().evidence, {}
        unwanted = {shelf.get(name).name for name in self._without}
        for spec, argument in map(shelf.parse, dict.fromkeys(self._with)):
            if spec.name in asked:
                raise UsageError(f"The source {spec.name} can be used only once.")
            asked[spec.name] = spec, argument
        chosen = {name: (spec, "") for name, spec in shelf.specs.items() if spec.is_default} | asked
        return {name: one for name, one in chosen.items() if name not in unwanted}

    def _open(
        self, spec: EvidenceSpec, argument: str, context: EvidenceContext, failures: dict[str, str]
    ) -> Source | None:
        if spec.is_vital:
            return spec.open(argument, context)
        with guard.noting(spec.name, failures, unless=UsageError if argument else ()):
            source = spec.open(argument, context)
            return None if source is None else guard.Checked(source, context.atlas)
        return None


def everything(framing: Framing) -> Wanted:
    """All that any later answer, verdict or report can need."""
    return Wanted(
        framing, (), lambda number: _PREVIEW_SIDE // (1 + bool(number)), tests_claims=True
    )


def _one_spot(photo: PathLike | Sequence[PathLike]) -> tuple[list[PathLike], bool]:
    """Its files, and whether they were given as a list of views."""
    is_one = isinstance(photo, str | os.PathLike)
    files = [photo] if isinstance(photo, str | os.PathLike) else list(photo)
    if not files or (is_one and not isinstance(photo, InMemory) and Path(files[0]).is_dir()):
        raise UsageError("Give a file, or a list of views; for a folder, use predict_many.")
    return files, not is_one


def _spots(
    paths: Iterable[PathLike], is_together: bool, passed_over: finding.PassedOver | None = None
) -> list[list[str]]:
    files = finding.find_photos(paths, passed_over)
    if is_together and len(files) > MOST_TOGETHER:
        raise UsageError(
            f"At most {MOST_TOGETHER} files can be judged together, and these are {len(files):,}."
        )
    return [files] if is_together else [[file] for file in files]


def _only[Result](results: Iterable[Result | Failure]) -> Result:
    result, *_ = results
    if isinstance(result, Failure):
        raise PhotoError(f"{result.file}: {result.error}")
    return result
