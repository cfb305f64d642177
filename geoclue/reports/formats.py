"""Each output format, as pieces of text that are ready as soon as their result is."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from geoclue.answers.answer import Answer
from geoclue.errors import Failure
from geoclue.reports import tabular, terminal

Results = Iterable[Answer | Failure]


def to_json(record: dict[str, Any], indent: int | None = None) -> str:
    """ASCII only, so that it survives any pipe's encoding and can hold any file name."""
    return json.dumps(record, indent=indent, allow_nan=False)


def as_table(results: Results) -> Iterator[str]:
    answers = (result for result in results if isinstance(result, Answer))
    for number, answer in enumerate(answers):
        yield "\n" * (number > 0) + terminal.describe(answer)


def as_json(results: Results) -> Iterator[str]:
    return _listed("[", (result.to_record() for result in results), "]")


def as_geojson(results: Results) -> Iterator[str]:
    return _listed('{"type": "FeatureCollection", "features": [', map(_feature, results), "]}")


def _feature(result: Answer | Failure) -> dict[str, Any]:
    """Flat properties, because mapping programs show nothing else."""
    row = tabular.row_of(result)
    point = {"type": "Point", "coordinates": [row["lon"], row["lat"]]}
    return {"type": "Feature", "geometry": None if row["error"] else point, "properties": row}


def _listed(start: str, records: Iterable[dict[str, Any]], end: str) -> Iterator[str]:
    is_first = True
    for record in records:
        yield f"{start if is_first else ','}\n{to_json(record)}"
        is_first = False
    yield f"{start * is_first}\n{end}\n"


def as_csv(results: Results) -> Iterator[str]:
    for number, result in enumerate(results):
        header = "" if number else tabular.csv_line(tabular.COLUMNS)
        yield header + tabular.csv_line(tabular.row_of(result).values())


def as_jsonl(results: Results) -> Iterator[str]:
    return (to_json(result.to_record()) + "\n" for result in results)
