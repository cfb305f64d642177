"""Each output format, as pieces of text that are ready as soon as their result is."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from geoclue.locating.answer import Answer, Failure
from geoclue.reports import terminal

Results = Iterable[Answer | Failure]


def to_json(record: dict[str, Any], indent: int | None = None) -> str:
    """ASCII only, so that it survives any pipe's encoding and can hold any file name."""
    return json.dumps(record, indent=indent, allow_nan=False)


def _table(results: Results) -> Iterator[str]:
    answers = (result for result in results if isinstance(result, Answer))
    for number, answer in enumerate(answers):
        yield "\n" * (number > 0) + terminal.describe(answer)


def _json(results: Results) -> Iterator[str]:
    lead = "[\n"
    for result in results:
        yield lead + to_json(result.to_record())
        lead = ",\n"
    yield "[]\n" if lead == "[\n" else "\n]\n"


def _jsonl(results: Results) -> Iterator[str]:
    return (to_json(result.to_record()) + "\n" for result in results)


FORMATS: dict[str, Callable[[Results], Iterator[str]]] = {
    "table": _table,
    "json": _json,
    "jsonl": _jsonl,
}
