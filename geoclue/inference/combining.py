"""Adds up evidence, and then priors, into a belief. It is pure, and takes milliseconds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from geoclue.arrays import Floats, Ints, read_only
from geoclue.atlas.places import Atlas
from geoclue.calibration.stored import Calibration, column_name
from geoclue.encoding import prompts
from geoclue.evidence.contract import Adjustment, Evidence, Shift, SoFar, Source
from geoclue.evidence.scenes import Blend
from geoclue.inference.belief import Belief
from geoclue.inference.candidates import everywhere
from geoclue.inference.knowledge import Knowledge
from geoclue.photos.photo import Line

# An image that shows no scene leaves only how much each place is photographed.
_BLANK_WEIGHTS = {"popularity: photos": 0.9}

Readings = Mapping[str, Sequence[Evidence | Adjustment]]
"""What each source found."""


@dataclass(frozen=True, eq=False)
class Tally:
    """All that a photo says, before any prior."""

    atlas: Atlas
    views: Blend
    background: Floats
    """Where this kind of photo tends to be taken."""
    picture: Floats
    """What this photo shows."""
    evidence: Mapping[str, Sequence[Evidence]]
    """What each source added, as one row with the weight that it got, in the order of adding."""
    shifts: Mapping[str, Shift]
    writing: Sequence[Line] = ()
    unwritten: Tally | None = None
    """For testing a claim: what the photo says with that writing painted out and unread."""

    @cached_property
    def total(self) -> Floats:
        return read_only(self.background + self.picture)

    @cached_property
    def belief(self) -> Belief:
        return Belief(everywhere(self.atlas), self.total)

    def adjusted(self, source: str, shift: Shift) -> Tally:
        before = [shift.background] if shift.background else []
        added = [*self.evidence.get(source, ()), *before, shift.picture]
        background = self.background + summed(before, self.atlas) if before else self.background
        picture = self.picture + summed([shift.picture], self.atlas)
        evidence, shifts = {**self.evidence, source: added}, {**self.shifts, source: shift}
        return Tally(
            self.atlas, self.views, read_only(background), read_only(picture), evidence, shifts
        )


class Weights:
    """A calibration's weights for some sources, mixed by the kind of scene."""

    def __init__(
        self, atlas: Atlas, calibration: Calibration, sources: Mapping[str, Source]
    ) -> None:
        self._atlas, self._calibration = atlas, calibration
        self.fitted = {
            n for n, one in sources.items() if calibration.sources.get(n) == one.revision
        }
        """The others keep their own weights."""
        self._known: dict[tuple[str, str, float], Floats] = {}
        self.expected = {name: own for name in sorted(sources) if (own := sources[name].expects())}
        # By kind of scene, so that a photo's background is one small product.
        self._backgrounds = {
            name: np.array([self._by_scene(name, item) for item in own]).T
            @ np.stack([_spread(item.values, item.by) for item in own])
            for name, own in self.expected.items()
        }

    def add_up(self, readings: Readings, views: Blend) -> Tally:
        """The plain evidence. Sources are taken by name, so their order is of no account."""
        kinds, seen = views.scene.kinds, list[Evidence]()
        evidence = {
            name: [Evidence(kinds @ table, note=self.expected[name][0].note)]
            for name, table in self._backgrounds.items()
        }
        expected = [own[0].values for own in evidence.values()] or [
            np.zeros(len(self._atlas), np.float32)
        ]
        for name in sorted(readings):
            for one in readings[name]:
                if isinstance(one, Evidence):
                    weight = float(kinds @ self._by_scene(name, one))
                    seen.append(replace(one, values=views.one_row(one.values), weight=weight))
                    evidence.setdefault(name, []).append(seen[-1])
        return Tally(
            self._atlas,
            views,
            read_only(reduce(np.add, expected)),
            read_only(summed(seen, self._atlas)),
            evidence,
            {},
        )

    def so_far(self, tally: Tally, source: str) -> SoFar:
        return SoFar(
            tally.background, tally.picture, tally.views, self._calibration, source in self.fitted
        )

    def _by_scene(self, source: str, item: Evidence) -> Floats:
        if (key := (source, item.column, item.weight)) not in self._known:
            column, fitted = column_name(source, item.column), self._calibration
            scenes = fitted.weights if source in self.fitted else {}
            found = [
                scenes.get(s, {}).get(column, item.weight) / fitted.temperature
                for s in prompts.SCENES
            ]
            self._known[key] = np.array([*found, _BLANK_WEIGHTS.get(column, 0)], np.float32)
        return self._known[key]


@dataclass(frozen=True)
class Judgement:
    """A photo's tally under what the user knows."""

    tally: Tally
    knowledge: Knowledge

    @cached_property
    def known(self) -> Floats:
        return self.knowledge.log_weights(self.tally.background)

    @cached_property
    def belief(self) -> Belief:
        if not self.knowledge.statements:
            return self.tally.belief
        return Belief(self.knowledge.candidates, self.tally.total + self.known)


def summed(evidence: Sequence[Evidence], atlas: Atlas, places: Ints | None = None) -> Floats:
    """Weighted, at some places or all. Spreading is the cost, so each grouping is spread once."""
    parts, grouped = [], dict[int, tuple[Floats, Ints]]()
    for item in (one for one in evidence if one.weight):
        values, by, weight = item.values, item.by, np.float32(item.weight)
        if by is None:
            parts.append(weight * (values if places is None else values.take(places)))
            continue
        if by is atlas.country:
            values, by = values.take(atlas.country_of_region), atlas.region
        grouped[id(by)] = weight * values + grouped.get(id(by), [0])[0], by
    for values, by in grouped.values():
        parts.append(_spread(values, by if places is None else by.take(places)))
    total = parts.pop() if parts else np.zeros(len(atlas if places is None else places), np.float32)
    for values in parts:
        total += values
    return total.astype(np.float32, copy=False)


def _spread(values: Floats, by: Ints | None) -> Floats:
    values = values.astype(np.float32, copy=False)
    return values if by is None else values.take(by, mode="wrap")
