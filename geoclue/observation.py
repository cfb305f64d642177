"""Observe a photo once, and weigh it many times."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import Protocol

import numpy as np

from geoclue.answers import reasons, remarks
from geoclue.answers.answer import Answer, Looked, MadeWith, Stray, UnderstoodPrior, Verification
from geoclue.answers.explainer import Explainer
from geoclue.answers.grounds import grounds_of, writing_that_counted
from geoclue.arrays import Floats
from geoclue.atlas.places import Atlas
from geoclue.calibration.stored import Calibration
from geoclue.clues.books import ClueBook
from geoclue.clues.facts import country_named
from geoclue.encoding.devices import Embedder
from geoclue.errors import Failure, UsageError
from geoclue.evidence import guard
from geoclue.evidence.contract import Adjustment, Evidence, Source
from geoclue.evidence.scenes import Blend, Scene, read_scenes
from geoclue.inference.claims import Claim
from geoclue.inference.combining import Judgement, Readings, Tally, Weights
from geoclue.inference.knowledge import Knowledge, several
from geoclue.inference.prior import PriorContext
from geoclue.inference.strays import strays_among
from geoclue.inference.verdicts import Judge
from geoclue.photos.metadata import Metadata
from geoclue.photos.photo import Photo, together
from geoclue.things.detectors import Detectors
from geoclue.threads import ahead, in_timely_batches, one_blas_thread

_MOST_CLAIMS = 20


@dataclass(frozen=True)
class Question:
    """What is asked of a photo. Reading it raises any `UsageError` before a photo is touched."""

    knowledge: Knowledge
    claims: Sequence[Claim]
    top: int
    why_not: str | None = None

    @classmethod
    def read(
        cls,
        context: PriorContext,
        priors: Sequence[str] = (),
        exclude: Sequence[str] = (),
        claim: str | Sequence[str] | None = None,
        top: int = 5,
        why_not: str | None = None,
    ) -> Question:
        if top < 1:
            raise UsageError("top must be at least 1.")
        knowledge = Knowledge.read(context, priors, exclude)
        texts = list(dict.fromkeys(() if claim is None else several(claim)))
        if claim is not None and not 0 < len(texts) <= _MOST_CLAIMS:
            raise UsageError(f"Give from 1 to {_MOST_CLAIMS} claims.")
        claims = [Claim.read(text, knowledge, context) for text in texts]
        if claims and why_not is not None:
            raise UsageError("A claim is compared with its own best rival, so leave out why-not.")
        return cls(knowledge, claims, top, None if why_not is None else country_named(why_not))


class Recorder(Protocol):
    """Keeps each result with what lies behind it, as a `Report` does."""

    def preview_sides(self, is_together: bool) -> Callable[[int], int]: ...

    def add(self, answer: Answer, observation: Observation, judged: Judgement) -> None: ...

    def add_failure(self, failure: Failure) -> None: ...


@dataclass(frozen=True)
class PartlyRead:
    """A photo whose pixels have been read by the sources that want them, and then dropped."""

    photo: Photo
    readings: Readings = field(default_factory=dict)
    failures: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Observer:
    """Some sources of evidence under one calibration."""

    atlas: Atlas
    sources: Mapping[str, Source]
    calibration: Calibration
    setup: str
    made_with: MadeWith
    priors: PriorContext
    embedder: Embedder | None = None
    scene_wordings: Floats | None = None
    books: Sequence[ClueBook] | None = ()
    counted: Mapping[str, ClueBook] = field(default_factory=dict)
    pixel_readers: frozenset[str] = frozenset()
    occasional: frozenset[str] = frozenset()
    """The sources that a calibration holds with or without."""
    unopened: Mapping[str, str] = field(default_factory=dict)
    """Why, for each source that failed before it read a photo."""

    def under(self, calibration: Calibration) -> Observer:
        return replace(self, calibration=calibration)

    def without(self, names: Collection[str]) -> Observer:
        return replace(self, sources={n: one for n, one in self.sources.items() if n not in names})

    @cached_property
    def weights(self) -> Weights:
        return Weights(self.atlas, self.calibration, self.sources)

    @cached_property
    def explainer(self) -> Explainer:
        fitted = self.calibration
        detected = Detectors.of(self.embedder.encoder).names if self.embedder else ()
        return Explainer(self.books, self.counted, fitted.typical, fitted.clue_bar, detected)

    @property
    def revisions(self) -> dict[str, str]:
        return {name: source.revision for name, source in self.sources.items()}

    def read_pixels(self, photo: Photo) -> PartlyRead:
        [read] = self._read([PartlyRead(photo)], self.pixel_readers & set(self.sources))
        return replace(read, photo=replace(photo, pixels={}))

    def observe(
        self, photos: Iterable[PartlyRead | Failure], are_many: bool = True
    ) -> Iterator[Observation | Failure]:
        """In order. Many are read in batches, on another thread than the one that answers."""
        with one_blas_thread() if are_many else nullcontext():
            for batch in (ahead if are_many else map)(self._observe, in_timely_batches(photos)):
                yield from batch

    def tallies_of(self, photos: Sequence[Photo]) -> list[Tally]:
        """For a part of a photo that was read whole. Its metadata and pixels have no say."""
        found = self._observe([PartlyRead(replace(one, metadata=Metadata())) for one in photos])
        return [one.tally for one in found if isinstance(one, Observation)]

    def _observe(self, batch: list[PartlyRead | Failure]) -> list[Observation | Failure]:
        photos, found = [one for one in batch if isinstance(one, PartlyRead)], []
        if photos:
            views = np.concatenate([one.photo.embeddings for one in photos])
            scenes = iter(read_scenes(views, self.scene_wordings))
            for one in self._read(photos, set(self.sources) - self.pixel_readers):
                found.append(self.weigh(one, tuple(next(scenes) for _ in one.photo.embeddings)))
        return [one if isinstance(one, Failure) else found.pop(0) for one in batch]

    def _read(self, photos: list[PartlyRead], names: Iterable[str]) -> list[PartlyRead]:
        readings, failures = [dict(p.readings) for p in photos], [dict(p.failures) for p in photos]

        def read(name: str, numbers: Sequence[int], failed: dict[str, str]) -> None:
            with self._guarded(name, failed):
                found = self.sources[name].read_many([photos[n].photo for n in numbers])
                for number, one in zip(numbers, found, strict=True):
                    readings[number][name] = tuple(guard.listed(one))

        for name in names:
            failed = failures[0] if len(photos) == 1 else {}
            read(name, range(len(photos)), failed)
            for number in range(len(photos)) if failed and len(photos) > 1 else ():
                read(name, [number], failures[number])  # One photo must not cost the others.
        return list(map(PartlyRead, [one.photo for one in photos], readings, failures, strict=True))

    def weigh(self, read: PartlyRead, scenes: tuple[Scene, ...]) -> Observation:
        views = Blend.of(read.photo.embeddings, scenes, self.calibration.overlap)
        tally, failures = (
            self.weights.add_up(read.readings, views),
            {**self.unopened, **read.failures},
        )
        later = [
            (n, a) for n, own in read.readings.items() for a in own if isinstance(a, Adjustment)
        ]
        for name, adjustment in sorted(later, key=lambda pair: (pair[1].order, pair[0])):
            with self._guarded(name, failures):
                if shift := adjustment.shift(self.weights.so_far(tally, name)):
                    tally = tally.adjusted(name, shift)
        readings = MappingProxyType(read.readings)
        if (photo := read.photo).unwritten is not None:
            bare = replace(photo, features=photo.unwritten, writing=(), unwritten=None)
            tally = replace(tally, writing=photo.writing, unwritten=self.tallies_of([bare])[0])
        _ = tally.belief.by_country  # Every answer needs it, and this thread has time.
        return Observation(read.photo, readings, MappingProxyType(failures), scenes, tally, self)

    def _guarded(self, name: str, failures: dict[str, str]) -> AbstractContextManager[None]:
        is_guarded = isinstance(self.sources[name], guard.Checked)
        return guard.noting(name, failures) if is_guarded else nullcontext()


@dataclass(frozen=True, eq=False, repr=False)
class Observation:
    """All that was read from one photo. No answer changes it, or opens the photo again."""

    photo: Photo
    readings: Readings
    failures: Mapping[str, str]
    """Why, for each source that failed on this photo."""
    scenes: tuple[Scene, ...]
    tally: Tally
    observer: Observer

    def answer(
        self,
        priors: Sequence[str] = (),
        exclude: Sequence[str] = (),
        top: int = 5,
        report: Recorder | None = None,
        why_not: str | None = None,
    ) -> Answer:
        question = Question.read(self.observer.priors, priors, exclude, None, top, why_not)
        return self.reply(question, report)

    def verify(
        self,
        claim: str | Sequence[str],
        priors: Sequence[str] = (),
        exclude: Sequence[str] = (),
        top: int = 5,
        report: Recorder | None = None,
    ) -> Verification:
        result = self.reply(
            Question.read(self.observer.priors, priors, exclude, claim, top), report
        )
        assert isinstance(result, Verification)
        return result

    @property
    def is_calibrated(self) -> bool:
        """Whether just the sources that were fitted have spoken."""
        fitted, own = self.observer.calibration, self.observer.weights.fitted
        differing = set(fitted.sources) ^ (own - set(self.failures))
        is_whole = (differing | set(self.tally.evidence) - own) <= self.observer.occasional
        return bool(fitted.fitted_on) and is_whole and fitted.setup == self.observer.setup

    def reply(self, question: Question, report: Recorder | None = None) -> Answer:
        photo, observer = self.photo, self.observer
        tally = self.by_picture if question.claims else self.tally
        judged, claims, top = Judgement(tally, question.knowledge), question.claims, question.top
        strays, disagreement = self._strays
        belief, fitted, explainer = judged.belief, observer.calibration, observer.explainer
        doubt, framing = remarks.on_little_evidence(tally), photo.framing
        warnings = [
            doubt,
            remarks.on_overruled_photo(judged),
            *(shift.warning for shift in tally.shifts.values()),
            *(
                f"The source {n} failed, and was left out: {why}"
                for n, why in sorted(self.failures.items())
            ),
            disagreement,
            None if self.is_calibrated else remarks.NOT_CALIBRATED,
        ]
        asked, claimed = question.why_not, claims[0].named.country if claims else None
        pin = belief.pin(fitted.radius_share(tally.views.scene.kinds))
        answer = Answer(
            file=photo.name,
            calibrated=self.is_calibrated,
            informative=doubt is None,
            warnings=list(filter(None, warnings)),
            countries=belief.countries(top),
            regions=belief.regions(top),
            places=belief.places(top),
            pin=pin if doubt is None else replace(pin, name="", level=None),
            evidence=grounds_of(judged, asked),
            clues=explainer.for_claim(judged, photo.things, claimed)
            if claims
            else explainer.for_answer(judged, photo.things, asked),
            look_for=explainer.to_look_for(judged, photo.things, asked or claimed),
            why_not=belief.country(asked) if asked else None,
            priors=[
                UnderstoodPrior(s.given, words)
                for s, words in zip(
                    question.knowledge.statements, question.knowledge.understood, strict=True
                )
            ],
            metadata=self._metadata,
            made_with=observer.made_with,
            looked_at=Looked(
                photo.kind,
                len(photo.embeddings),
                list(photo.left_out),
                str(framing.crop) if framing.crop else None,
                framing.thorough,
                [box for boxes in photo.overlays[:1] for box in boxes],
            ),
            text=writing_that_counted(judged),
            strays=strays,
            files=[file.name for file in photo.files] if photo.is_together else None,
        )
        if claims:
            judge, errors = (
                Judge(judged, fitted),
                fitted.verdict_errors if self.is_calibrated else {},
            )
            results = [
                reasons.result_of(one, judge.test(one, bool(strays)), errors, strays, belief)
                for one in claims
            ]
            answer = Verification(**vars(answer), **vars(results[0]), claims=results)
        if report is not None:
            report.add(answer, self, judged)
        return answer

    @cached_property
    def by_picture(self) -> Tally:
        """Without whatever rests on the file's metadata."""

        def kept(own: Sequence[Evidence | Adjustment]) -> list[Evidence | Adjustment]:
            return [one for one in own if not (isinstance(one, Adjustment) and one.trusts_metadata)]

        if all(len(kept(own)) == len(own) for own in self.readings.values()):
            return self.tally
        photo = replace(self.photo, metadata=Metadata())
        readings = {name: kept(own) for name, own in self.readings.items()}
        return self.observer.weigh(PartlyRead(photo, readings), self.scenes).tally

    @cached_property
    def _metadata(self) -> Metadata:
        own = self.photo.metadata
        return replace(
            own, remark=remarks.on_position(own, self.by_picture, self.observer.calibration)
        )

    @cached_property
    def _strays(self) -> tuple[list[Stray], str | None]:
        """With a warning that names them."""
        if len(self.scenes) < 2 or len(parts := self.photo.parts()) < 2:
            return [], None
        tallies = self.observer.tallies_of([photo for _, photo in parts])
        if not (found := strays_among(tallies)):
            return [], None
        strays = [Stray(parts[n][0], remarks.suggestion(tallies[n])) for n in found]
        others = [photo for n, (_, photo) in enumerate(parts) if n not in found]
        return strays, remarks.on_strays(strays, *self.observer.tallies_of([together(others)]))
