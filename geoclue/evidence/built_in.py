"""Registers geoclue's own sources, through the hook that any plugin uses."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from geoclue.hookspecs import EvidenceSpec, hookimpl

if TYPE_CHECKING:
    from geoclue.evidence.contract import EvidenceContext, Source

GEOCLUE_CONTRACT = 1
_SOURCES = {
    "popularity": "Where people take photos, before this one is seen",
    "names": "How much the picture is like the names of places, regions, countries and climates",
    "clues": "How much the picture is like the clues about each country",
    "streets": "How roads and streets look, learnt from street photos",
    "model": "A trained model, where --model names one",
}


@hookimpl
def register_evidence() -> list[EvidenceSpec]:
    return [
        EvidenceSpec(
            name, summary, "see NOTICE", partial(_open, name), is_default=True, is_vital=True
        )
        for name, summary in _SOURCES.items()
    ]


def _open(name: str, _: str, context: EvidenceContext) -> Source | None:
    source: Source | None = import_module(f"geoclue.evidence.{name}").open_source(context)
    return source
