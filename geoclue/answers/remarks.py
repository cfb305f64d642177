"""Warnings that keep a weak answer from looking like a strong one."""

from collections.abc import Sequence

import numpy as np

from geoclue.answers import reasons
from geoclue.answers.answer import Stray
from geoclue.arrays import softmax
from geoclue.atlas.borders import countries_at
from geoclue.calibration.stored import RADIUS_COVERAGE, Calibration
from geoclue.inference.candidates import everywhere
from geoclue.inference.combining import Judgement, Tally
from geoclue.inference.knowledge import Knowledge
from geoclue.inference.rivals import Scales
from geoclue.inference.verdicts import UNFITTED_RATIOS
from geoclue.photos.metadata import Metadata

NOT_CALIBRATED = (
    "The percentages and the radius are not calibrated for this encoder, model, places and sources "
    "of evidence; `geoclue calibrate` fits them, and --calibration uses the result."
)
# In nats: how far a photo must move the belief over countries to count as telling something.
_LEAST_INFORMATION = 0.5
_CONFIDENT = 0.6
_OVERRULED_BELOW = 0.01
_NEAR_ITS_POSITION_KM, _DOUBTED_BELOW = 100, 0.1


def on_little_evidence(tally: Tally) -> str | None:
    if tally.views.scene.is_blank:
        return "This image shows no scene. The ranking is only where photos tend to be taken."
    after = tally.belief.by_country
    if after.max() >= _CONFIDENT:
        return None
    if tally.views.scene.is_close_up:
        return (
            "This photo shows no surroundings, so it has little to go on. The ranking is mostly "
            "where such photos tend to be taken."
        )
    before = everywhere(tally.atlas).countries.add_up(softmax(tally.background))
    if after @ np.log((after + 1e-12) / (before + 1e-12)) < _LEAST_INFORMATION:
        return (
            "This photo has little to go on. The ranking is mostly where photos tend to be taken."
        )
    return None


def on_overruled_photo(judged: Judgement) -> str | None:
    """Say so when the photo alone gives the user's priors almost nothing."""
    knowledge = judged.knowledge
    if not knowledge.statements or judged.tally.views.scene.is_blank:
        return None
    alone = judged.tally.belief
    # Where the answer now lies: in an area, or among the places that soft priors favour as much.
    known = judged.known if knowledge.has_percentages else knowledge.limits
    favoured = known >= known[judged.belief.pin_place] - np.float32(np.log(2))
    if alone.probabilities @ favoured >= _OVERRULED_BELOW:
        return None
    [country] = alone.countries(1)
    where = country.name
    if country.code == knowledge.atlas.country_of(judged.belief.pin_place).code:
        pin = alone.pin(RADIUS_COVERAGE)
        within = alone.regions(1)[0].name if pin.level == "country" else pin.name
        where = ", ".join(dict.fromkeys([within, where]))
    return f"Your priors overrule the photo. Alone, it gives them under 1% and suggests {where}."


def suggestion(tally: Tally) -> str:
    """Where it points, as finely as is known."""
    [country], pin = tally.belief.countries(1), tally.belief.pin(RADIUS_COVERAGE)
    return ", ".join(dict.fromkeys([pin.name, country.name]))


def on_strays(strays: Sequence[Stray], rest: Tally) -> str:
    return (
        f"These may not all show one place: {reasons.named(strays)} may not belong with the rest, "
        f"which suggests {suggestion(rest)}."
    )


def on_position(own: Metadata, tally: Tally, calibration: Calibration) -> str | None:
    """The file's own position is tested like a claim, so a seldom-seen place is not doubted."""
    atlas = tally.atlas
    if own.lat is None or own.lon is None:
        return own.remark
    [code] = countries_at(np.array([own.lat]), np.array([own.lon]))
    km = atlas.km_from(own.lat, own.lon)
    areas = {"country": atlas.in_countries([code]), "town": km <= km.min() + _NEAR_ITS_POSITION_KM}
    alone = tally.belief
    [leader], named = alone.countries(1), atlas.country_by_code(code).name
    if leader.probability >= _CONFIDENT and alone.probabilities @ areas["country"] < _DOUBTED_BELOW:
        return (
            f"The picture suggests {leader.name}, and does not fit the file's position, in "
            f"{named}. Either may be wrong."
        )
    scales = Scales(Judgement(tally, Knowledge(atlas, [])))
    for level, inside in areas.items():
        low, _ = calibration.verdicts.get(level, UNFITTED_RATIOS)
        if scales.ratio(inside, ~inside) <= low and alone.probabilities @ inside < _DOUBTED_BELOW:
            there = f"near {atlas.names[km.argmin()].removeprefix('near ')}, " * (level == "town")
            return (
                f"The picture does not fit the file's position, {there or 'in '}{named}. "
                "Either may be wrong."
            )
    return None
