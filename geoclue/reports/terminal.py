"""An answer for a person to read, in 80 columns."""

from itertools import groupby

from geoclue.atlas.places import load_atlas
from geoclue.locating.answer import Answer, Finding, Pin, ShownClue, Verification
from geoclue.reports.layout import bar, heading, padded, percent, wrapped

_NAME_WIDTH = 36
_MARGIN = " " * 11
_COLOURS = {"supported": "green", "unlikely": "red", "undecided": None}
_NO_PROOF = "This is a model's reading of the picture, not proof either way."


def describe(answer: Answer) -> str:
    lines = [heading(answer.file)]
    lines += [wrapped(f"{p.given} → {p.understood}", _label("Prior")) for p in answer.priors]
    lines += [wrapped(warning, _label("Warning"), "yellow") for warning in answer.warnings]
    if isinstance(answer, Verification):
        lines += _verdict(answer)
    lines += _section(
        "Countries",
        [f"{_ranked(c.name, c.probability)}  {bar(c.probability)}" for c in answer.countries],
    )
    for title, guesses in (("Regions", answer.regions), ("Places", answer.places)):
        lines += _section(
            title, [_ranked(f"{g.name}, {g.country}", g.probability) for g in guesses]
        )
    lines += ["", wrapped(_pin(answer), _label("Pin"))]
    if (own := answer.metadata).lat is not None:
        position = f"{own.lat}, {own.lon}" + (f" at {own.taken}" if own.taken else "")
        lines.append(wrapped(f"{position} (not used for the answer)", _label("File says")))
    return "\n".join(lines + _clues(answer.clues)) + "\n"


def _verdict(answer: Verification) -> list[str]:
    lines = [
        wrapped(f"{answer.claim.given} → {answer.claim.understood}", _label("Claim")),
        "",
        wrapped(answer.verdict.upper(), _label("Verdict"), _COLOURS[answer.verdict]),
        wrapped(_NO_PROOF, _MARGIN),
    ]
    for level, finding in answer.levels.items():
        text = f"{finding.name}: {finding.verdict}. {_grounds(level, finding)}"
        lines.append(wrapped(text, _label(f"  {level}")))
    return lines


def _grounds(level: str, finding: Finding) -> str:
    if finding.alternative is None:
        return "The priors leave no alternative to test it against."
    fits = f"{_times(finding.ratio)} elsewhere"
    if level != "area":
        nearby = "its neighbours" if level == "country" else "the rest of the country"
        fits += f", and {_times(finding.nearby_ratio)} {nearby}"
    return f"The picture fits it {fits}. Best alternative: {finding.alternative}."


def _times(ratio: float) -> str:
    if (times := max(ratio, 1 / ratio)) < 1.5:
        return "about as well as"
    amount = "over 1,000" if times >= 1000 else f"{float(f'{times:.2g}'):g}"
    return f"{amount} times {'better' if ratio > 1 else 'worse'} than"


def _clues(clues: list[ShownClue]) -> list[str]:
    atlas, lines = load_atlas(), []
    for (code, moved), alike in groupby(clues, lambda clue: (clue.favours, clue.moved_answer)):
        name = atlas.country_by_code(code).name
        role = "they counted in its favour" if moved else "they only illustrate, and are no proof"
        lines += ["", wrapped(f"for {name} ({role}):", _label("Clues"))]
        for clue in alike:
            link = f", {clue.origin}" if clue.origin.startswith("http") else ""
            lines.append(wrapped(f"{clue.text} [{clue.source}{link}]", f"{_MARGIN}- "))
    return lines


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
    return title.ljust(len(_MARGIN))


def _ranked(name: str, probability: float) -> str:
    name = name if len(name) <= _NAME_WIDTH else f"{name[: _NAME_WIDTH - 6]}…{name[-5:]}"
    return f"{padded(name, _NAME_WIDTH)} {percent(probability):>4}"


def _section(title: str, rows: list[str]) -> list[str]:
    return ["", *(_label(title if n == 0 else "") + row for n, row in enumerate(rows))]
