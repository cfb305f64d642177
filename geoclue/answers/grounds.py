"""What an answer rests on: how far each source and prior moved its two leading countries apart."""

import numpy as np

from geoclue.answers.answer import Ground
from geoclue.arrays import Floats, Ints
from geoclue.inference.candidates import everywhere
from geoclue.inference.combining import Judgement

PRIOR = "prior"
RULED_OUT = 20.0  # Stands for an endless shift, which JSON cannot hold.


def grounds_of(judged: Judgement) -> list[Ground]:
    """Each is measured on top of those before it, so the shifts add up to the answer's log-odds."""
    tally, atlas, by_country = judged.tally, judged.tally.atlas, judged.belief.by_country
    leader = int(by_country.argmax())
    # Where the priors leave one country, the runner-up is the photo's own best other.
    others = by_country if np.count_nonzero(by_country) > 1 else tally.belief.by_country
    rival = int(np.where(np.arange(len(others)) == leader, -1, others).argmax())
    own, theirs = (everywhere(atlas).in_country(country) for country in (leader, rival))
    if not len(theirs):
        return []
    places = np.concatenate([own, theirs])
    rows = [
        (name, "; ".join(dict.fromkeys(one.note for one in items if one.note)), sum(weighted))
        for name, items in tally.evidence.items()
        if (weighted := [np.float32(one.weight) * one.at(places) for one in items if one.weight])
    ]
    if not (rows := rows + [(PRIOR, *prior) for prior in _priors(judged, places)]):
        return []
    sums = np.cumsum([np.asarray(row[2], np.float32) for row in rows], axis=0)
    odds = _log_total(sums[:, : len(own)]) - _log_total(sums[:, len(own) :])
    with np.errstate(invalid="ignore"):  # A second prior adds nothing to what is ruled out.
        shifts = np.nan_to_num(np.diff(odds, prepend=0), posinf=RULED_OUT).tolist()
    codes = atlas.countries[leader].code, atlas.countries[rival].code
    return [
        Ground(name, codes[shift < 0], codes[shift >= 0], shift + 0.0, note)
        for (name, note, _), shift in zip(rows, (round(s, 2) for s in shifts), strict=True)
    ]


def _priors(judged: Judgement, places: Ints) -> list[tuple[str, Floats]]:
    """Areas are alternatives to one another, so they count as one, and take what is left."""
    statements, rows = judged.knowledge.statements, []
    areas = [one for one in statements if one.prior.is_area and not one.excluded]
    for one in statements:
        if one.excluded or not one.prior.is_area:
            rows.append((one.understood, one.log_weights[places]))
    if areas:
        with np.errstate(invalid="ignore"):
            rest = judged.known[places] - sum(values for _, values in rows)
        rest[np.isnan(rest)] = 0  # Another prior has ruled these out already.
        rows.append((" or ".join(one.understood for one in areas), rest))
    return rows


def _log_total(rows: Floats) -> Floats:
    top = np.maximum(rows.max(axis=1), -1e30)
    with np.errstate(divide="ignore"):
        total: Floats = top + np.log(np.exp(rows - top[:, None]).sum(axis=1))
    return total
