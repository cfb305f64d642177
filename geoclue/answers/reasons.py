"""A tested claim as the result that a user reads, with its verdict in one sentence."""

from collections.abc import Sequence

import numpy as np

from geoclue.answers.answer import ClaimedSpot, ClaimResult, Finding, Stray
from geoclue.atlas.geometry import km_between, to_points
from geoclue.inference.belief import Belief
from geoclue.inference.claims import Claim
from geoclue.inference.verdicts import Tested

_MOST_NAMED = 3
_RELATIVE = ("within ", "near ", "not ")
_PLURALS = {"country": "countries", "town": "towns", "sight": "sights"}


def result_of(
    claim: Claim,
    tested: Sequence[Tested],
    errors: dict[str, float],
    strays: Sequence[Stray],
    belief: Belief,
) -> ClaimResult:
    """`errors` has the share of each kind of verdict that was wrong, if that was measured."""
    own = tested[-1]
    reason = _reason(own.decided_at or own, strays)
    if own.verdict != "undecided" and own.cause != "objection":
        key = (own.decided_at or own).key
        share = errors.get(f"{key} {own.verdict}")
        if share is None:
            reason += "; how often such a verdict is wrong has not been measured for these settings"
        else:
            wrong = max(round(100 * share), 1)
            reason += f"; in tests on {_PLURALS[key]}, {wrong} in 100 such verdicts were wrong"
    subject = claim.named.name
    subject = f"that it is {subject}" if subject.startswith(_RELATIVE) else f"of {subject}"
    levels = {one.level.kind: _finding(one) for one in tested}
    sentence = f"The claim {subject} is {own.verdict}: {reason}."
    return ClaimResult(claim.understood, own.verdict, sentence, levels, _spot(claim, belief))


def named(strays: Sequence[Stray]) -> str:
    parts = [f"{one.part} (alone, it suggests {one.suggests})" for one in strays[:_MOST_NAMED]]
    more = f" and {len(strays) - _MOST_NAMED} more" * (len(strays) > _MOST_NAMED)
    return " and ".join(parts) + more


def _spot(claim: Claim, belief: Belief) -> ClaimedSpot:
    atlas, inside, pin = belief.atlas, claim.levels[-1].inside, belief.pin_place
    best = int(np.where(inside, belief.probabilities, -1).argmax())
    lat, lon = claim.named.position or (float(atlas.lat[best]), float(atlas.lon[best]))
    km = float(km_between(atlas.points[[pin]], to_points(lat, lon))[0])
    return ClaimedSpot(round(lat, 4), round(lon, 4), round(_two_digits(km)), bool(inside[pin]))


def _reason(one: Tested, strays: Sequence[Stray]) -> str:
    name, own, rival = one.level.named.name, one.weighing, one.weighing.rival
    if one.cause == "objection":
        return one.objection
    if one.cause == "blank":
        return "the image shows no scene"
    if one.cause == "stray":
        return f"{named(strays)} may be from another place than the rest"
    if rival is None:
        return "the priors leave no other place to weigh it against"
    claimed = f"{name} ({_percent(own.probability)})"
    other = f"{rival.name} ({_percent(rival.probability)}, {_km(rival.km)} away)"
    return {
        "leads": f"the picture points to {claimed}, well ahead of its strongest rival, {other}",
        "recognised": f"the picture clearly points to {other}, and not to {claimed}",
        "misfit": f"the picture fits {claimed} far worse than other places, of which the likeliest "
        f"is {other}",
        "close": f"the picture leans to {claimed}, but not surely enough; its strongest rival is "
        f"{other}",
        "behind": f"the picture leans to {other}, but not surely enough to rule out {claimed}",
        "expected": f"{claimed} is ahead of {other} because of the priors or of how much it is "
        "photographed, more than for what the picture shows",
        "writing": "it would be supported only by writing that may name the place, which is easily "
        f"added; without the writing, {claimed} stands against {other}",
    }[one.cause]


def _finding(one: Tested) -> Finding:
    own, rival = one.weighing, one.weighing.rival
    return Finding(
        name=one.level.named.name,
        verdict=one.verdict,
        ratio=_two_digits(own.ratio),
        nearby_ratio=_two_digits(own.nearby_ratio),
        alternative=rival.name if rival else None,
        needs_writing=one.cause == "writing",
        probability=round(own.probability, 4),
        rival_probability=round(rival.probability, 4) if rival else None,
        rival_ratio=_two_digits(rival.ratio) if rival else None,
        rival_km=round(_two_digits(rival.km)) if rival else None,
    )


def _two_digits(number: float) -> float:
    return float(f"{number:.2g}")


def _percent(share: float) -> str:
    return "under 1%" if share < 0.005 else "over 99%" if share >= 0.995 else f"{share:.0%}"


def _km(km: float) -> str:
    return f"{max(round(_two_digits(km)), 1):,} km"
