"""An answer as one flat row, for a spreadsheet or a map."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from geoclue.answers.answer import Answer
from geoclue.errors import Failure
from geoclue.reports import words
from geoclue.reports.layout import plain

COLUMNS = (
    "file", "error", "country", "country_name", "country_probability", "region", "pin_name", "lat",
    "lon", "radius_km", "other_countries", "calibrated", "informative", "warnings", "clues",
    "priors", "metadata_lat", "metadata_lon", "metadata_taken", "metadata_remark", "claim",
    "verdict", "files", "encoder", "model", "calibration", "places", "crop", "thorough", "evidence",
    "text", "left_out", "reason", "strays",
)  # fmt: skip
_STARTS_A_FORMULA = tuple("=+-@＝＋－＠")


def row_of(result: Answer | Failure) -> dict[str, Any]:
    if isinstance(result, Failure):
        return dict.fromkeys(COLUMNS) | result.to_record()
    leader, *others = result.countries
    claims = getattr(result, "claims", ())
    return dict.fromkeys(COLUMNS) | {
        "file": result.file,
        "country": leader.code,
        "country_name": leader.name,
        "country_probability": leader.probability,
        "region": next((r.name for r in result.regions if r.country == leader.code), None),
        "pin_name": result.pin.name,
        "lat": result.pin.lat,
        "lon": result.pin.lon,
        "radius_km": result.pin.radius_km,
        "other_countries": " | ".join(f"{one.code} {one.probability:g}" for one in others),
        "calibrated": result.calibrated,
        "informative": result.informative,
        "warnings": " | ".join(result.warnings),
        "clues": " | ".join(f"{clue.text} [{clue.source}]" for clue in result.clues),
        "priors": " | ".join(prior.understood for prior in result.priors),
        **{
            f"metadata_{name}": value
            for name, value in vars(result.metadata).items()
            if name != "camera"
        },
        "claim": " | ".join(one.claim.understood for one in claims) or None,
        "verdict": " | ".join(one.verdict for one in claims) or None,
        "reason": " | ".join(one.reason for one in claims) or None,
        "strays": " | ".join(one.part for one in result.strays),
        "files": " | ".join(result.files or ()),
        "encoder": result.made_with.encoder,
        "model": result.made_with.model,
        "calibration": result.made_with.calibration,
        "places": result.made_with.places,
        "crop": result.looked_at.crop,
        "thorough": result.looked_at.thorough,
        "evidence": " | ".join(f"{g.source} {g.shift:+g} {g.favours}" for g in result.evidence),
        "text": " | ".join(map(words.writing, result.text)),
        "left_out": " | ".join(result.looked_at.left_out),
    }


def csv_line(values: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_cell, values))
    return line.getvalue()


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else value
    # Where a spreadsheet splits at semicolons, it ignores the quotes around this cell.
    parts = plain(value).split(";")
    return ";".join("'" * p.lstrip(' "').startswith(_STARTS_A_FORMULA) + p for p in parts)
