"""What an answer rests on: how far each source and prior moved its two leading countries apart."""

from functools import reduce
from itertools import accumulate, pairwise

import numpy as np

from geoclue.answers.answer import Ground, Writing
from geoclue.arrays import Floats, Ints
from geoclue.inference.candidates import everywhere
from geoclue.inference.combining import Judgement, summed

PRIOR = "prior"
RULED_OUT = 20.0  # Stands for an endless shift, which JSON cannot hold.
_LEAST_BELIEF = 0.05


def grounds_of(judged: Judgement, asked: str | None = None) -> list[Ground]:
    """Each is measured on top of those before it, so the shifts add up to the answer's log-odds."""
    tally, atlas, by_country = judged.tally, judged.tally.atlas, judged.belief.by_country
    leader = int(by_country.argmax())
    # Where the priors leave one country, the runner-up is the photo's own best other.
    others = by_country if np.count_nonzero(by_country) > 1 else tally.belief.by_country
    rival = int(np.where(np.arange(len(others)) == leader, -1, others).argmax())
    if asked and atlas.country_number[asked] != leader:
        rival = atlas.country_number[asked]
    leading, theirs = (everywhere(atlas).in_country(country) for country in (leader, rival))
    if not len(theirs):
        return []
    places = np.concatenate([leading, theirs])
    counted = {name: own for name, own in tally.evidence.items() if any(one.weight for one in own)}
    # The source with the most columns is the slowest to add up, and is what the others leave.
    largest = max(counted, key=lambda name: len(counted[name]), default=None)
    added = {name: summed(own, atlas, places) for name, own in counted.items() if name != largest}
    left = reduce(np.subtract, added.values(), tally.total.take(places))
    rows = [
        (name, "; ".join(dict.fromkeys(one.note for one in own if one.note)), added.get(name, left))
        for name, own in counted.items()
    ]
    if not (rows := rows + [(PRIOR, *prior) for prior in _priors(judged, places)]):
        return []
    sums = np.array(list(accumulate(row[2] for row in rows)), np.float32)
    odds = [0, *_log_odds(sums, len(leading))]
    # A second prior adds nothing to what is ruled out.
    shifts = [
        0 if was == np.inf else RULED_OUT if now == np.inf else now - was
        for was, now in pairwise(odds)
    ]
    codes = atlas.countries[leader].code, atlas.countries[rival].code
    return [
        Ground(name, codes[shift < 0], codes[shift >= 0], shift + 0.0, note)
        for (name, note, _), shift in zip(rows, (round(s, 2) for s in shifts), strict=True)
    ]


def writing_that_counted(judged: Judgement) -> list[Writing]:
    """Not what points where nothing else does: that was most likely misread, or means more."""
    found: list[Writing] = []
    for one in (one for own in judged.tally.evidence.values() for one in own):
        if one.writing and one.weight > 0:
            favoured = one.values > (one.values.max() + one.values.min()) / 2
            favoured = favoured if one.by is None else favoured[one.by]
            found += one.writing if judged.belief.probabilities @ favoured >= _LEAST_BELIEF else ()
    return found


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


def _log_odds(rows: Floats, first: int) -> list[float]:
    """In each row of log-weights, of the `first` so many against the rest."""
    tops = np.maximum(np.maximum.reduceat(rows, [0, first], axis=1), -1e30)
    rows -= np.repeat(tops, [first, rows.shape[1] - first], axis=1)
    with np.errstate(divide="ignore"):
        totals = tops + np.log(np.add.reduceat(np.exp(rows, out=rows), [0, first], axis=1))
    odds: list[float] = (totals[:, 0] - totals[:, 1]).tolist()
    return odds
