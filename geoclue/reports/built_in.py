"""Registers geoclue's own output formats, through the hook that any plugin uses."""

from collections.abc import Iterable
from functools import partial
from importlib import import_module

from geoclue.hookspecs import FormatSpec, hookimpl

GEOCLUE_CONTRACT = 1
_FORMATS = {
    "table": ("For a person to read", ".txt", ".table"),
    "json": ("A list of records", ".json"),
    "jsonl": ("One record a line", ".jsonl", ".ndjson"),
    "csv": ("One row a photo, for a spreadsheet", ".csv"),
    "geojson": ("One point a photo, for a map", ".geojson"),
}


@hookimpl
def register_formats() -> list[FormatSpec]:
    return [
        FormatSpec(name, summary, "MIT", partial(_write, name), tuple(endings))
        for name, (summary, *endings) in _FORMATS.items()
    ]


def _write(name: str, results: object) -> Iterable[str]:
    pieces: Iterable[str] = getattr(import_module("geoclue.reports.formats"), f"as_{name}")(results)
    return pieces
