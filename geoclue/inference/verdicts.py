"""Turns the weighing of a claim into supported, unlikely or undecided."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from geoclue.answers.answer import Verdict
from geoclue.calibration.stored import Calibration
from geoclue.inference.claims import Claim, Level
from geoclue.inference.combining import Judgement
from geoclue.inference.naming import may_name
from geoclue.inference.rivals import Scales, Weighing

# Until they are fitted: a model's own logit scale is overconfident.
UNFITTED_RATIOS, _UNFITTED_BELIEF = (0.01, 100.0), 0.9
LEAST_RATIO = 3.0  # Either way; a weaker one is never a verdict.
# A rival is clearly recognised with this much belief, and this many times the claim's. A sight
# needs less than a town, since it is seldom taken for another.
_RECOGNISED, _RECOGNISED_LEAD = {"country": 0.9, "town": 0.8, "sight": 0.4}, 30
_BESIDE_KM = 60  # A photo of a town may well show what lies this near.

Cause = Literal[
    "leads", "misfit", "recognised", "objection", "close", "behind", "expected", "no rival",
    "blank", "writing", "stray",
]  # fmt: skip


@dataclass(frozen=True)
class Tested:
    """One level of a claim."""

    level: Level
    weighing: Weighing
    verdict: Verdict
    cause: Cause
    decided_at: Tested | None = None
    """A wider level whose verdict it takes."""
    objection: str = ""

    @property
    def key(self) -> str:
        """Whose thresholds it is held to."""
        return (
            "country" if self.level.is_wide else "sight" if self.level.kind == "sight" else "town"
        )

    @property
    def is_recognised_elsewhere(self) -> bool:
        own, rival = self.weighing, self.weighing.rival
        if rival is None or (self.key == "town" and rival.km < _BESIDE_KM):
            return False
        kind = "country" if self.level.is_wide else "sight" if rival.is_sight else "town"
        is_clear = rival.probability >= max(_RECOGNISED[kind], _RECOGNISED_LEAD * own.probability)
        return is_clear and rival.ratio <= 1 / LEAST_RATIO

    @property
    def fit(self) -> float:
        """What a threshold for unlikely is held against."""
        own = self.weighing
        if own.rival is None or own.probability >= own.rival.probability:
            return math.inf
        # A wrong town in the right country beats the world at large, but not its own country.
        ratio = own.ratio if self.level.is_wide else min(own.ratio, own.nearby_ratio)
        return 0 if self.is_recognised_elsewhere else ratio

    @property
    def support(self) -> float:
        """Its belief, if that is well ahead of its rival and over half, as only one can be."""
        own = self.weighing
        leads = own.rival and own.probability > max(0.5, LEAST_RATIO * own.rival.probability)
        return own.probability if leads else 0


class Judge:
    """Tests claims about one photo."""

    def __init__(self, judged: Judgement, calibration: Calibration) -> None:
        self._judged, self._calibration, self._scales = judged, calibration, Scales(judged)

    def test(self, claim: Claim, has_strays: bool = False) -> list[Tested]:
        """Each level, from the widest."""
        tested = self._without_writing(claim, self._levels(claim))
        return [
            Tested(one.level, one.weighing, "undecided", "stray")
            if has_strays and one.verdict != "unlikely"
            else one
            for one in tested
        ]

    def _levels(self, claim: Claim) -> list[Tested]:
        tested: list[Tested] = []
        for level in claim.levels:
            own = self._alone(level)
            # A part is never more certain than the whole.
            wider = [one for one in tested if one.verdict == "unlikely"]
            if not wider and own.verdict == "supported":
                wider = [one for one in tested[:1] if one.verdict == "undecided"]
            if wider and own.cause != "objection":
                own = replace(
                    own, verdict=wider[0].verdict, cause=wider[0].cause, decided_at=wider[0]
                )
            tested.append(own)
        return tested

    def _alone(self, level: Level) -> Tested:
        weighing, fitted = self._scales.weigh(level), self._calibration
        one = Tested(level, weighing, "undecided", "close")
        for statement in self._judged.knowledge.statements:
            objects = None if statement.excluded else statement.prior.objection
            if objects and (objection := objects(level.inside)):
                return replace(one, verdict="unlikely", cause="objection", objection=objection)
        if weighing.rival is None:
            return replace(one, cause="no rival")
        if self._judged.tally.views.scene.is_blank:
            return replace(one, cause="blank")
        key = one.key if one.key in fitted.verdicts else one.key.replace("sight", "town")
        low, high = fitted.verdicts.get(key, UNFITTED_RATIOS)
        if one.fit <= low:
            cause: Cause = "recognised" if one.is_recognised_elsewhere else "misfit"
            return replace(one, verdict="unlikely", cause=cause)
        if not one.support or one.support < fitted.least_beliefs.get(key, _UNFITTED_BELIEF):
            is_behind = weighing.probability < weighing.rival.probability
            return replace(one, cause="behind" if is_behind else "close")
        if weighing.ratio < high or weighing.unaided_ratio < 1:
            return replace(one, cause="expected")
        return replace(one, verdict="supported", cause="leads")

    def _without_writing(self, claim: Claim, tested: list[Tested]) -> list[Tested]:
        """Writing is easily added, so what may name the place carries no verdict."""
        tally = self._judged.tally
        if tally.unwritten is None or all(one.verdict != "supported" for one in tested):
            return tested
        bare = Judge(Judgement(tally.unwritten, self._judged.knowledge), self._calibration)
        held_back = [
            one if other.verdict == "supported" else _held_back(one, other.weighing)
            for one, other in zip(tested, bare._levels(claim), strict=True)
        ]
        is_changed = any(one.cause == "writing" for one in held_back)
        named = [level.named for level in claim.levels]
        return held_back if is_changed and may_name(tally.writing, named) else tested


def _held_back(one: Tested, unwritten: Weighing) -> Tested:
    is_supported = one.verdict == "supported"
    return Tested(one.level, unwritten, "undecided", "writing") if is_supported else one
