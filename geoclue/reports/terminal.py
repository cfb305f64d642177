"""An answer for a person to read, in 80 columns."""

from itertools import groupby

from geoclue.answers.answer import Answer, Verification
from geoclue.reports import words
from geoclue.reports.layout import bar, heading, padded, percent, plain, wrapped

_NAME_WIDTH = 36
_MARGIN = " " * 11
_COLOURS = {"supported": "green", "unlikely": "red", "undecided": None}


def describe(answer: Answer) -> str:
    lines = [heading(file) for file in answer.files or [answer.file]]
    if looked_at := words.looked_at(answer):
        lines.append(wrapped(looked_at, _label("Judged")))
    lines += [wrapped(words.reading(p), _label("Prior")) for p in answer.priors]
    lines += [wrapped(warning, _label("Warning"), "yellow") for warning in answer.warnings]
    if isinstance(answer, Verification):
        lines += _verdict(answer)
    lines += _section(
        "Countries",
        [f"{_ranked(c.name, c.probability)}  {bar(c.probability)}" for c in answer.countries],
    )
    finer = (("Regions", answer.regions), ("Places", answer.places))
    for title, guesses in finer if answer.informative else ():
        lines += _section(
            title, [_ranked(f"{g.name}, {g.country}", g.probability) for g in guesses]
        )
    pin, odds = answer.pin, "8 times in 10" if answer.calibrated else "not calibrated"
    where = f"{words.pin_name(answer)} ({pin.coordinates}), within {pin.radius_km:,} km ({odds})"
    lines += ["", wrapped(where, _label("Pin"))]
    own = answer.metadata
    position = None if own.lat is None else f"{own.lat}, {own.lon}"
    if said := " at ".join(filter(None, [position, own.taken and own.taken.replace("T", " ")])):
        unused = "its position is not used" if words.used_album(answer) else "not used"
        lines.append(wrapped(f"{said} ({unused} for the answer)", _label("File says")))
    if own.remark:
        lines.append(wrapped(own.remark, _label("" if said else "File says"), "yellow"))
    if asked := words.why_not(answer):
        lines += ["", wrapped(asked, _label("Why not"))]
    if answer.evidence:
        lines += ["", wrapped(f"{words.contest(answer)}:", _label("Rests on"))]
        width = max(len(words.odds(ground)) for ground in answer.evidence) + 2
        for ground in answer.evidence:
            lines.append(wrapped(words.ground(ground), _MARGIN + words.odds(ground).ljust(width)))
    lines += [""] * bool(answer.text)
    for number, one in enumerate(answer.text):
        lines.append(wrapped(words.writing(one), _label("" if number else "Signs") + "- "))
    lines += [*_clues(answer), "", wrapped(words.setup(answer), _label("Made with"))]
    return "\n".join(lines) + "\n"


def _verdict(answer: Verification) -> list[str]:
    lines = [wrapped(words.reading(one.claim), _label("Claim")) for one in answer.claims]
    if answer.claims[1:]:
        rows = ((words.claimed(one), one.verdict) for one in answer.claims)
        lines += _section(
            "Claims", [f"{_ranked(own.name, own.probability)}  {verdict}" for own, verdict in rows]
        )
    for one in answer.claims:
        lines += [
            "",
            wrapped(one.verdict.upper(), _label("Verdict"), _COLOURS[one.verdict]),
            wrapped(one.reason, _MARGIN),
        ]
        for level, finding in one.levels.items():
            text = f"{finding.name}: {finding.verdict}. {words.grounds(level, finding)}"
            lines.append(wrapped(text, _label(f"  {level}")))
    return [*lines, "", wrapped(words.NO_PROOF, _MARGIN)]


def _clues(answer: Answer) -> list[str]:
    lines = []
    for code, alike in groupby(answer.clues, lambda clue: clue.favours):
        lines += ["", wrapped(f"{words.clue_role(answer, code)}:", _label("Clues"))]
        for clue in alike:
            link = f", {clue.origin}" if clue.origin.startswith("http") else ""
            lines.append(wrapped(f"{words.clue(clue)} [{clue.source}{link}]", f"{_MARGIN}- "))
    if not all(clue.moved_answer for clue in answer.clues):
        lines.append(wrapped(words.ILLUSTRATE, _MARGIN))
    lines += [""] * bool(answer.look_for)
    for number, one in enumerate(answer.look_for):
        lines.append(wrapped(words.look_for(one), _label("" if number else "Look for") + "- "))
        lines.append(f'{_MARGIN}  --prior "{plain(one.prior)}"')
    return lines


def _label(title: str) -> str:
    return title.ljust(len(_MARGIN))


def _ranked(name: str, probability: float) -> str:
    name = name if len(name) <= _NAME_WIDTH else f"{name[: _NAME_WIDTH - 6]}…{name[-5:]}"
    return f"{padded(name, _NAME_WIDTH)} {percent(probability):>4}"


def _section(title: str, rows: list[str]) -> list[str]:
    return ["", *(_label(title if n == 0 else "") + row for n, row in enumerate(rows))]
