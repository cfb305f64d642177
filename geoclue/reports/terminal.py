"""An answer for a person to read, in 80 columns."""

from geoclue.locating.answer import Answer, Pin
from geoclue.reports.layout import bar, heading, padded, percent, wrapped

_NAME_WIDTH = 36
_BLANK_LABEL = " " * 11


def describe(answer: Answer) -> str:
    lines = [heading(answer.file)]
    lines += [wrapped(f"{p.given} → {p.understood}", _label("Prior")) for p in answer.priors]
    lines += [wrapped(warning, _label("Warning"), "yellow") for warning in answer.warnings]
    lines += _section(
        "Countries",
        [f"{_ranked(c.name, c.probability)}  {bar(c.probability)}" for c in answer.countries],
    )
    for title, guesses in (("Regions", answer.regions), ("Places", answer.places)):
        lines += _section(
            title, [_ranked(f"{g.name}, {g.country}", g.probability) for g in guesses]
        )
    lines += ["", wrapped(_pin(answer), _label("Pin"))]
    if (claimed := answer.metadata).lat is not None:
        position = f"{claimed.lat}, {claimed.lon}" + (
            f" at {claimed.taken}" if claimed.taken else ""
        )
        lines.append(wrapped(f"{position} (not used for the answer)", _label("File says")))
    return "\n".join(lines) + "\n"


def _pin(answer: Answer) -> str:
    pin = answer.pin
    place = ", ".join(dict.fromkeys([pin.name, answer.countries[0].name]))
    odds = "8 times in 10" if answer.calibrated else "not calibrated"
    return f"{place} ({_coordinates(pin)}), within {pin.radius_km:,} km ({odds})"


def _coordinates(pin: Pin) -> str:
    """No finer than the radius justifies."""
    digits = 2 if pin.radius_km < 50 else 1 if pin.radius_km < 500 else 0
    return f"{pin.lat:z.{digits}f}, {pin.lon:z.{digits}f}"


def _label(title: str) -> str:
    return title.ljust(len(_BLANK_LABEL))


def _ranked(name: str, probability: float) -> str:
    name = name if len(name) <= _NAME_WIDTH else f"{name[: _NAME_WIDTH - 6]}…{name[-5:]}"
    return f"{padded(name, _NAME_WIDTH)} {percent(probability):>4}"


def _section(title: str, rows: list[str]) -> list[str]:
    return ["", *(_label(title if n == 0 else "") + row for n, row in enumerate(rows))]
