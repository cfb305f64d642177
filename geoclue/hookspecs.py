"""The contract with plugins: three hooks that return cheap descriptions.

A plugin is a module named in the `geoclue` entry-point group. It sets `GEOCLUE_CONTRACT` to the
version that it was written for.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from pathlib import Path

    from geoclue.encoding.encoder import Encoder
    from geoclue.locating.priors import Prior, PriorContext

CONTRACT = 1
hookspec = pluggy.HookspecMarker("geoclue")
hookimpl = pluggy.HookimplMarker("geoclue")


@dataclass(frozen=True)
class Spec:
    """What `geoclue plugins` shows."""

    name: str
    summary: str
    licence: str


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

    @property
    def usage(self) -> str:
        return f"{self.name}:{self.argument}".replace(":[", "[:") if self.argument else self.name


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
