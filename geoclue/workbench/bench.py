"""The photos that are open in the workbench, each read once and kept in memory."""

import io
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import lru_cache
from itertools import count
from pathlib import PurePath
from threading import Lock
from typing import Any

from PIL import Image

from geoclue import registry, storage
from geoclue.answers.answer import Answer
from geoclue.encoding import probes
from geoclue.errors import Failure, PhotoError, UsageError
from geoclue.inference.combining import Judgement
from geoclue.locator import Locator, everything
from geoclue.observation import Observation, PartlyRead, Question, Recorder
from geoclue.photos.files import InMemory
from geoclue.photos.photo import MOST_TOGETHER
from geoclue.photos.views import Framing
from geoclue.reports.html import Report

MOST_PHOTOS, MOST_FILE_BYTES, MOST_BYTES = 1000, 300_000_000, 2_000_000_000
_MOST_CHIPS, _LONGEST_CHIP = 50, 4000
_NAMES_A_LIST = re.compile(r"(?i)\.(?:txt|csv)\b")
_CORNERS = re.compile(r"(?i)\s*area:[-\d\s.,;]+(?:@[\d\s.,]+%)?")


@dataclass(frozen=True)
class Chips:
    """What the user has said of one photo. Each is an option of the command line, by its name."""

    prior: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    claim: tuple[str, ...] = ()
    why_not: tuple[str, ...] = ()
    crop: tuple[str, ...] = ()
    without: tuple[str, ...] = ()

    @classmethod
    def read(cls, pairs: Sequence[Sequence[str]]) -> Chips:
        kinds = [one.name for one in fields(cls)]
        if len(pairs) > _MOST_CHIPS or any(len(text) > _LONGEST_CHIP for _, text in pairs):
            raise UsageError(
                f"Give at most {_MOST_CHIPS} things, of {_LONGEST_CHIP:,} letters each."
            )
        for kind, text in pairs:
            if kind not in kinds:
                raise UsageError(f"There is no option {kind!r}.")
            if kind not in ("crop", "without") and _may_open_a_file(text):
                raise UsageError("The workbench opens no file by name. Draw the area on the map.")
        return cls(*(tuple(text for own, text in pairs if own == kind) for kind in kinds))

    def as_options(self) -> Iterator[str]:
        for kind, texts in vars(self).items():
            for text in texts:
                yield from (f"--{kind.replace('_', '-')}", text)


@dataclass(eq=False)
class Spot:
    """One file, or several views of one place."""

    files: list[str]
    read: dict[Framing, PartlyRead] = field(default_factory=dict)
    turn: Lock = field(default_factory=Lock)

    @property
    def name(self) -> str:
        return " + ".join(PurePath(file).name for file in self.files)


@dataclass
class Reply:
    """A recorder that keeps one answer with what lies behind it."""

    found: tuple[Answer, Observation, Judgement] = field(init=False)

    def preview_sides(self, is_together: bool) -> Callable[[int], int]:
        return lambda _: 0

    def add(self, answer: Answer, observation: Observation, judged: Judgement) -> None:
        self.found = answer, observation, judged

    def add_failure(self, failure: Failure) -> None:
        raise PhotoError(failure.error)


class Bench:
    """`options` are those of the command line that gave this locator."""

    def __init__(self, locator: Locator, options: Sequence[str] = ()) -> None:
        self.locator, self._options = locator, options
        self.spots: dict[int, Spot] = {}
        self._numbers = count()
        self._observer = lru_cache(8)(lambda without: locator.observer.without(without))
        self._observed = lru_cache(4)(self._observe)

    def warm_up(self) -> None:
        """Answers for a made-up picture, which loads the models and tables."""
        Image.fromarray(probes.generated_views(336, 1, seed=0)[0]).save(data := io.BytesIO(), "PNG")
        number = self.add([InMemory("warm-up.png", data.getvalue())])
        self.answer(number, Chips(why_not=("Sweden",)), Report())
        del self.spots[number]

    def add(self, files: Sequence[str]) -> int:
        held = {id(f): f for spot in [*self.spots.values(), Spot(list(files))] for f in spot.files}
        if len(self.spots) >= MOST_PHOTOS:
            raise UsageError(f"The workbench holds {MOST_PHOTOS:,} photos; remove some first.")
        if sum(len(f.data) for f in held.values() if isinstance(f, InMemory)) > MOST_BYTES:
            raise UsageError(
                f"The workbench holds {MOST_BYTES // 10**9} GB of dropped files. Remove some, or "
                "name their folder: geoclue serve FOLDER"
            )
        self.spots[number := next(self._numbers)] = Spot(list(files))
        return number

    def group(self, numbers: Sequence[int]) -> int:
        files = {id(file): file for number in numbers for file in self.spot(number).files}
        if not 2 <= len(files) <= MOST_TOGETHER:
            raise UsageError(f"Choose from 2 to {MOST_TOGETHER} photos of one spot.")
        return self.add(list(files.values()))

    def spot(self, number: int) -> Spot:
        if number not in self.spots:
            raise UsageError("That photo is no longer open; reload the page.")
        return self.spots[number]

    def question(self, chips: Chips) -> Question:
        why_not = chips.why_not[-1] if chips.why_not else None
        context = self.locator.observer.priors
        return Question.read(context, chips.prior, chips.exclude, chips.claim or None, 5, why_not)

    def answer(self, number: int, chips: Chips, recorder: Recorder | None = None) -> Answer:
        question = self.question(chips)
        return self.observation(number, chips).reply(question, recorder)

    def observation(self, number: int, chips: Chips) -> Observation:
        """Only a new crop has the picture read again."""
        framing = Framing.read(chips.crop[-1] if chips.crop else None, thorough=False)
        without = frozenset(registry.installed().evidence.get(one).name for one in chips.without)
        return self._observed(self.spot(number), framing, without)

    def command(self, number: int, chips: Chips) -> str:
        files = [f"./{file}" if file.startswith("-") else file for file in self.spot(number).files]
        words = ["geoclue", "verify" if chips.claim else "predict", *files]
        return shlex.join(
            [*words, *["--together"] * bool(files[1:]), *chips.as_options(), *self._options]
        )

    def saved(self, chosen: Sequence[tuple[int, Chips]], form: str, notes: str) -> str:
        """As a report, or in an output format."""
        report, results = Report(notes) if form == "report" else None, list[Answer | Failure]()
        for number, chips in chosen:
            try:
                results.append(self.answer(number, chips, report))
            except PhotoError as error:
                results.append(failure := Failure(str(self.spot(number).files[0]), str(error)))
                if report is not None:
                    report.add_failure(failure)
        if all(isinstance(one, Failure) for one in results):
            raise PhotoError("No photo could be read, so there is nothing to save.")
        formats = registry.installed().formats
        return "".join(
            formats.get(form).write(iter(results)) if report is None else report.pieces()
        )

    def _observe(self, spot: Spot, framing: Framing, without: frozenset[str]) -> Observation:
        read, observer = self._read(spot, framing), self._observer(without)
        kept: Any = (
            {n: one for n, one in own.items() if n not in without}
            for own in (read.readings, read.failures)
        )
        [observation] = observer.observe([PartlyRead(read.photo, *kept)], are_many=False)
        assert isinstance(observation, Observation)
        return observation

    def _read(self, spot: Spot, framing: Framing) -> PartlyRead:
        with spot.turn:
            if framing not in spot.read:
                is_together = len(spot.files) > 1
                first, *_ = self.locator.read_files([spot.files], everything(framing), is_together)
                if isinstance(first, Failure):
                    raise PhotoError(f"{PurePath(first.file).name}: {first.error}")
                # The whole picture stays, with the latest crop.
                spot.read = {
                    f: one for f, one in spot.read.items() if not (f.crop and framing.crop)
                }
                spot.read[framing] = first
            return spot.read[framing]


def _may_open_a_file(text: str) -> bool:
    """A message about a prior can quote the file that it names."""
    is_area = "area:" in text.lower() and not _CORNERS.fullmatch(text)
    path = storage.path_in(text)
    return is_area or bool(_NAMES_A_LIST.search(text)) or bool(path and path.is_file())
