"""Finds the installed plugins and what they offer."""

import difflib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

import pluggy

from geoclue import hookspecs, progress
from geoclue.errors import NoTextSideError, PluginError, UsageError
from geoclue.hookspecs import (
    CONTRACT,
    ClueSourceSpec,
    EncoderSpec,
    EvidenceSpec,
    FormatSpec,
    PriorSpec,
    Spec,
)

if TYPE_CHECKING:
    from geoclue.encoding.encoder import Encoder


@dataclass
class Shelf[Described: Spec]:
    """Everything of one kind, by name."""

    kind: str
    hook: str
    spec_type: type[Described]
    specs: dict[str, Described] = field(default_factory=dict)
    plugins: dict[str, str] = field(default_factory=dict)
    """Which plugin each name came from."""

    def add(self, spec: Described, plugin: str) -> None:
        if spec.name in self.specs:
            raise PluginError(
                f"Two plugins offer the {self.kind} {spec.name!r}: {self.plugins[spec.name]} and "
                f"{plugin}. Uninstall one of them."
            )
        self.specs[spec.name], self.plugins[spec.name] = spec, plugin

    def get(self, name: str) -> Described:
        if spec := self.specs.get(name) or self.specs.get(name.lower()):
            return spec
        close = difflib.get_close_matches(name.lower(), self.specs, 1)
        hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(self.specs)}."
        raise UsageError(f"There is no {self.kind} named {name!r}. {hint}")

    def parse(self, text: str) -> tuple[Described, str]:
        """NAME or NAME:ARGUMENT."""
        name, _, argument = text.partition(":")
        takes = getattr(spec := self.get(name), "argument", None) or ""
        if bool(argument) != bool(takes) and not takes.startswith("["):
            raise UsageError(f"The {self.kind} {text!r} should be written as {spec.usage}.")
        return spec, argument


class Registry:
    """What the plugins behind some entry points offer. One that fails is named and skipped."""

    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self.encoders = Shelf("encoder", "register_encoders", EncoderSpec)
        self.clue_sources = Shelf("clue source", "register_clue_sources", ClueSourceSpec)
        self.priors = Shelf("prior provider", "register_priors", PriorSpec)
        self.evidence = Shelf("evidence source", "register_evidence", EvidenceSpec)
        self.formats = Shelf("format", "register_formats", FormatSpec)
        self.shelves: list[Shelf[Spec]] = list(vars(self).values())
        for point in sorted(points, key=lambda point: point.value):
            try:
                offers = self._read(point)
            except (Exception, SystemExit) as error:  # Importing a stranger's code can do anything.
                progress.notice(f"Skipping the plugin {point.value}: {error}")
                continue
            for shelf, spec in offers:
                shelf.add(spec, point.value)

    def _read(self, point: EntryPoint) -> list[tuple[Shelf[Spec], Spec]]:
        plugin = point.load()
        if (version := getattr(plugin, "GEOCLUE_CONTRACT", None)) != CONTRACT:
            raise PluginError(f"its GEOCLUE_CONTRACT is {version}; this geoclue has {CONTRACT}.")
        # A manager for each plugin, so that a failure can be laid at the right door.
        manager = pluggy.PluginManager("geoclue")
        manager.add_hookspecs(hookspecs)
        manager.register(plugin, point.value)
        manager.check_pending()
        offers = []
        for shelf in self.shelves:
            for specs in getattr(manager.hook, shelf.hook)():
                for spec in specs:
                    if not isinstance(spec, shelf.spec_type):
                        raise PluginError(f"{shelf.hook} must return {shelf.spec_type.__name__}s.")
                    offers.append((shelf, spec))
        return offers


@cache
def installed() -> Registry:
    # An editable install run from its own folder is listed twice.
    return Registry({point.value: point for point in entry_points(group="geoclue")}.values())


def default_encoder(for_training: bool = False) -> str:
    """The small model gives its inner layers, which training wants, only under a second name."""
    name = os.environ.get("GEOCLUE_ENCODER", "").strip() or "siglip2-large"
    return "siglip2-layers" if for_training and name.lower() == "siglip2" else name


def encoder_spec(text: str) -> EncoderSpec:
    return installed().encoders.get(text.partition(":")[0])


def load_encoder(text: str, needs_text: bool = False) -> Encoder:
    """The encoder for NAME or NAME:ARGUMENT."""
    spec, argument = installed().encoders.parse(text)
    if needs_text and not spec.has_text:
        raise NoTextSideError(spec.name)
    return spec.load(argument)
