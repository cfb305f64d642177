"""Finds the files or frames that do not belong with the others."""

from collections.abc import Sequence

import numpy as np

from geoclue.arrays import Floats, softmax
from geoclue.atlas.geometry import km_between
from geoclue.inference.candidates import everywhere
from geoclue.inference.combining import Tally

# How many times likelier it must be that one of four parts is from anywhere than from the others'
# country. With more parts there are more chances of a false alarm, so the bar rises.
_STRAY_ODDS = 9.0
_SHARED = 0.7  # The others' evidence overlaps, so each counts for this much.
_DOUBT = 1e-3  # No part rules a country out.
_SURE, _SURE_KM, _APART_KM = 0.85, 100, 200


def strays_among(parts: Sequence[Tally]) -> list[int]:
    """Their positions. Of just two that disagree, either may be named."""
    left = [number for number, one in enumerate(parts) if not one.views.scene.is_blank]
    if len(left) < 2:
        return []
    fits, usual = _fits(parts)
    strays = []
    while len(left) > 1:
        odds = _odds_of_straying(fits[left], usual)
        oddest = len(left) - 1 - int(np.argmax(odds[::-1].round(4)))
        if odds[oddest] < _STRAY_ODDS * max(len(left) / 4, 1):
            break
        strays.append(left.pop(oddest))
    return sorted(strays + _recognised_apart(parts, left))


def _odds_of_straying(fits: Floats, usual: Floats) -> Floats:
    """For each part, from how well each country fits each."""
    logs = np.log(fits + _DOUBT)
    shared = _SHARED if len(fits) > 2 else 1
    others = softmax(np.log(usual + 1e-12) + shared * (logs.sum(axis=0) - logs))
    odds: Floats = 1 / (others * (fits + _DOUBT)).sum(axis=1)
    return odds


def _fits(parts: Sequence[Tally]) -> tuple[Floats, Floats]:
    countries = everywhere(parts[0].atlas).countries
    before = np.array([countries.add_up(softmax(one.background)) for one in parts])
    return np.array([one.belief.by_country for one in parts]) / (before + 1e-12), before.mean(
        axis=0
    )


def _recognised_apart(parts: Sequence[Tally], numbers: list[int]) -> list[int]:
    """Two sights of one country are told apart only if each is sure."""
    atlas, pins = parts[0].atlas, {}
    for number in numbers:
        if (belief := parts[number].belief).share_within(_SURE_KM) >= _SURE:
            pins[number] = atlas.points[belief.pin_place]
    if len(pins) < 2:
        return []
    is_apart = km_between(points := np.array([*pins.values()]), points) > _APART_KM
    return [
        number
        for number, apart in zip(pins, is_apart[is_apart.sum(axis=1).argmin()], strict=True)
        if apart
    ]
