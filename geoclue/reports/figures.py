"""An evaluation for a person to read."""

import math
from pathlib import Path

from geoclue.evaluation.breakdown import CURVE_KM
from geoclue.evaluation.evaluation import Evaluation
from geoclue.reports import words
from geoclue.reports.layout import columns, heading, wrapped

# A label and a number format, for the figures that are not percentages named by their key.
_SHOWN = {
    "median_km": ("Median error, km", ",.0f"),
    "geoscore": ("GeoScore, of 5,000", ",.0f"),
    "country_top_1_averaged": ("Country top 1, mean over countries, %", ".1f"),
    "calibration_error": ("Calibration error of the leading country", ".3f"),
    "given_90_or_more": ("Leading country given 90% or more, %", ".1f"),
    "right_of_those": ("  of those, right, %", ".1f"),
    "within_radius": ("Within the stated radius, %", ".1f"),
}


def describe(evaluation: Evaluation) -> str:
    lines = [heading(evaluation.dataset), wrapped(f"{_title(evaluation)}. {_counted(evaluation)}.")]
    lines += [wrapped(note, colour="yellow") for note in _notes(evaluation)]
    lines += ["", columns(_rows(evaluation))]
    if evaluation.breakdown and len(continents := evaluation.breakdown.continents) > 1:
        rows = [("By continent", "Photos", "Country top 1, %", "Median km")]
        for one in continents:
            median = "" if one.median_km is None else f"{one.median_km:,}"
            rows.append((one.name, f"{one.photos:,}", f"{one.country_top_1:.1f}", median))
        lines += ["", columns(rows)]
    return "\n".join(lines) + "\n"


def save_page(evaluation: Evaluation, path: Path) -> None:
    from geoclue.reports import page

    def along(km: float) -> float:
        return round(math.log(km) / math.log(CURVE_KM[-1]), 4)

    within = evaluation.breakdown.within_km if evaluation.breakdown else []
    pieces = page.whole(
        "evaluation.html",
        [],
        conclusion=_conclusion(evaluation),
        interval=_interval,
        evaluation=evaluation,
        title=_title(evaluation),
        counted=_counted(evaluation),
        notes=_notes(evaluation),
        figures=_rows(evaluation),
        curve=[(along(km), share) for km, share in within],
        curve_ticks=[(along(km), f"{km:,}") for km in (1, 25, 200, 750, 2500, 20_000)],
    )
    page.save(path, pieces)


def _conclusion(evaluation: Evaluation) -> list[str]:
    """The first sentence is the headline."""
    value = {name: figure.value for name, figure in evaluation.figures.items()}
    found = [f"It names the right country for {value['country_top_1']:.0f}% of these photos"]
    if "median_km" in value:
        found.append(f"Half of its pins are within {value['median_km']:,.0f} km of the true spot.")
    if "right_of_those" in value:
        found.append(
            f"It was at least 90% sure of {value['given_90_or_more']:.0f}% of the photos, and "
            f"right about {value['right_of_those']:.0f}% of those."
        )
    if "within_radius" in value:
        found.append(
            f"Its radius held the true spot {value['within_radius']:.0f}% of the time; "
            "it aims at 80%."
        )
    return found


def _interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's, at 95%, which holds for few photos too."""
    pull = 1.96**2 / count
    middle, reach = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(middle - reach, 0) / (1 + pull), (middle + reach) / (1 + pull)


def _title(evaluation: Evaluation) -> str:
    used = words.made_with(evaluation.encoder, evaluation.model, evaluation.calibration)
    return f"The {evaluation.method} method, with {used}"


def _counted(evaluation: Evaluation) -> str:
    unit = "spots, each from all its photos," if evaluation.together else "photos"
    return f"{evaluation.photos:,} {unit} in {evaluation.groups:,} groups"


def _notes(evaluation: Evaluation) -> list[str]:
    notes = []
    if evaluation.given:
        note = f"Given the answer: a simulated user told it {evaluation.given}."
        notes.append(f"{note} These are not unaided figures.")
    if evaluation.failures:
        notes.append(f"Left out because they cannot be used: {len(evaluation.failures):,} photos.")
    return notes


def _rows(evaluation: Evaluation) -> list[tuple[str, str, str]]:
    rows = [("", "Value", "95% interval, by group")]
    for name, figure in evaluation.figures.items():
        label, form = _SHOWN.get(name, (f"{name.replace('_', ' ').capitalize()}, %", ".1f"))
        interval = "" if figure.low is None else f"{figure.low:{form}} to {figure.high:{form}}"
        rows.append((label, f"{figure.value:{form}}".rjust(5), interval))
    return rows
