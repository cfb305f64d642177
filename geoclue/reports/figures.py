"""An evaluation for a person to read."""

from geoclue.evaluation.evaluating import Evaluation
from geoclue.reports.layout import columns, heading, wrapped

# A label and a number format, for the figures that are not percentages named by their key.
_SHOWN = {
    "median_km": ("Median error, km", ",.0f"),
    "geoscore": ("GeoScore, of 5,000", ",.0f"),
    "country_top_1_averaged": ("Country top 1, mean over countries, %", ".1f"),
    "calibration_error": ("Calibration error of the leading country", ".3f"),
    "within_radius": ("Within the stated radius, %", ".1f"),
}


def describe(evaluation: Evaluation) -> str:
    lines = [
        heading(f"{evaluation.dataset}: {evaluation.method} method, {evaluation.encoder} encoder"),
        f"{evaluation.photos:,} photos in {evaluation.groups:,} groups",
    ]
    if evaluation.given:
        note = f"Given the answer: a simulated user told it {evaluation.given}."
        lines.append(wrapped(f"{note} These are not unaided figures.", colour="yellow"))
    if evaluation.failures:
        note = f"Left out because they cannot be read: {len(evaluation.failures):,} photos."
        lines.append(wrapped(note, colour="yellow"))
    rows = [("", "Value", "95% interval, by group")]
    for name, figure in evaluation.figures.items():
        label, form = _SHOWN.get(name, (f"{name.replace('_', ' ').capitalize()}, %", ".1f"))
        interval = "" if figure.low is None else f"{figure.low:{form}} to {figure.high:{form}}"
        rows.append((label, f"{figure.value:{form}}".rjust(5), interval))
    return "\n".join([*lines, "", columns(rows)]) + "\n"
