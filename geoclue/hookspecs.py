"""The contract with plugins: hooks that return cheap descriptions.

A plugin is a module named in the `geoclue` entry-point group. It sets `GEOCLUE_CONTRACT` to the
version that it was written for.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from pathlib import Path

    from geoclue.answers.answer import Answer
    from geoclue.atlas.places import Country
    from geoclue.encoding.encoder import Encoder
    from geoclue.errors import Failure
    from geoclue.evidence.contract import EvidenceContext, Source
    from geoclue.inference.prior import Prior, PriorContext

CONTRACT = 1
hookspec = pluggy.HookspecMarker("geoclue")
hookimpl = pluggy.HookimplMarker("geoclue")


@dataclass(frozen=True)
class Spec:
    """What `geoclue plugins` shows."""

    name: str
    summary: str
    licence: str

    @property
    def usage(self) -> str:
        argument = getattr(self, "argument", None)
        return f"{self.name}:{argument}".replace(":[", "[:") if argument else self.name


@dataclass(frozen=True)
class EncoderSpec(Spec):
    load: Callable[[str], Encoder]
    """Given what follows "name:", or an empty string."""
    argument: str | None = None
    """What follows "name:", as in a usage line: "FILE", or "[FILE]" if it may be left out."""
    megabytes: int | None = None
    accuracy: str | None = None
    """Say whether it is measured or published."""
    is_downloaded: Callable[[], bool] | None = None
    has_text: bool = True
    """False spares users a download for a command that needs a text side."""
    load_tuned: Callable[[Path], Encoder] | None = None
    """For an encoder that `train` fine-tunes: given a safetensors file of its image tower."""


@dataclass(frozen=True)
class Passage:
    """Some text from a clue source. The core splits, tags and embeds it."""

    text: str
    origin: str
    """Where a reader can check it: a link, a file name or a title."""
    heading: str | None = None
    """The headings that it stands under, outermost first, joined by " > "."""
    countries: tuple[str, ...] = ()
    """Names or codes of the countries that it is known to be about."""


@dataclass(frozen=True)
class ClueRequest:
    """What a user asked of a clue source."""

    location: str | None = None
    """A path or a name."""
    options: Mapping[str, str] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    """The source counts here what it leaves out, by reason, for the user to see."""


@dataclass(frozen=True)
class ClueSourceSpec(Spec):
    read: Callable[[ClueRequest], Iterable[Passage]]
    """Raises `DataError` for something that it cannot read."""
    options: tuple[str, ...] = ()
    """The names that it takes in `ClueRequest.options`."""
    model_written: bool = False
    """Said beside every clue that is shown."""
    is_chatter: bool = False
    """For talk that is mostly not about clues: a sentence must then name something visible, and
    an import stops at a default number."""
    revision: Callable[[], str] | None = None
    """For a source that needs no location: a quick digest of its text, so that its clues can
    ship ready-made."""


@dataclass(frozen=True)
class PriorSpec(Spec):
    read: Callable[[str, PriorContext], Prior]
    """Given what follows "name:". Raises `PriorError` for a value that it cannot use."""
    example: str = ""
    tells_apart: Callable[[Country, Country], Sequence[str]] | None = None
    """Values that a user can check in a photo, which fit the first country and not the other."""


@dataclass(frozen=True)
class EvidenceSpec(Spec):
    open: Callable[[str, EvidenceContext], Source | None]
    """Given what follows "name:". None if it does not apply; `UsageError` for a bad argument."""
    argument: str | None = None
    """As for an encoder."""
    picture_side: int | None = None
    """For a source that reads pixels: how many it wants along the shorter side, at least."""
    is_default: bool = False
    """Whether it counts without `--with`."""
    is_vital: bool = False
    """Whether its failure stops the run. Otherwise that costs only its own evidence."""
    reads_writing: bool = False
    """Whether it needs `Photo.writing`."""
    is_occasional: bool = False
    """For a source that is silent on most photos, so that a calibration holds without it too."""
    details: Callable[[], str] | None = None
    """What it can do on this computer, for `geoclue plugins`."""


@dataclass(frozen=True)
class FormatSpec(Spec):
    write: Callable[[Iterable[Answer | Failure]], Iterable[str]]
    """Yields each piece of text as soon as its result is there."""
    endings: tuple[str, ...] = ()
    """Of the `--output` files that get this format, such as ".csv"."""


@hookspec
def register_encoders() -> Iterable[EncoderSpec]:
    """Describe models that turn photos, and perhaps text, into vectors."""
    raise NotImplementedError


@hookspec
def register_clue_sources() -> Iterable[ClueSourceSpec]:
    """Describe readers of text that holds clues."""
    raise NotImplementedError


@hookspec
def register_priors() -> Iterable[PriorSpec]:
    """Describe ways in which users can say what they already know."""
    raise NotImplementedError


@hookspec
def register_evidence() -> Iterable[EvidenceSpec]:
    """Describe sources that read a photo, and say which places it speaks for."""
    raise NotImplementedError


@hookspec
def register_formats() -> Iterable[FormatSpec]:
    """Describe ways of writing results."""
    raise NotImplementedError
