"""The sentences that the terminal and the page share."""

import math

from geoclue.answers.answer import (
    Answer,
    ClaimedSpot,
    ClaimResult,
    Finding,
    Ground,
    Pin,
    UnderstoodPrior,
    Verification,
    Writing,
)
from geoclue.answers.grounds import PRIOR, RULED_OUT
from geoclue.atlas.places import load_atlas
from geoclue.calibration.stored import BUILT_IN
from geoclue.clues.clue import ShownClue
from geoclue.clues.facts import LookFor
from geoclue.photos.metadata import Metadata
from geoclue.reports.layout import percent
from geoclue.storage import without_folders

NO_PROOF = "This is a model's reading of the picture, not proof either way."
ILLUSTRATE = "Clues only illustrate the answer, and are no proof."
VERDICTS = {
    "supported": "Supported means that the picture fits this place far better than any other.",
    "unlikely": "Unlikely means that the picture fits other places far better than this one.",
    "undecided": "Undecided means that the picture neither backs the claim nor speaks against it.",
}
_LEFT_OUT = {
    "borders": "plain borders",
    "overlay": "the writing that was laid over the picture",
    "game": "the game's map and panels",
}


def pin_name(answer: Answer) -> str:
    if not answer.pin.name:
        return "Only a guess"
    return ", ".join(dict.fromkeys([answer.pin.name, answer.countries[0].name]))


def reading(prior: UnderstoodPrior) -> str:
    return " → ".join(dict.fromkeys([without_folders(prior.given), prior.understood]))


def links(spot: Pin | ClaimedSpot) -> dict[str, str]:
    zoom = max(2, min(13, round(15 - math.log2(spot.radius_km)))) if isinstance(spot, Pin) else 13
    lat, lon = f"{spot.lat:.3f}", f"{spot.lon:.3f}"
    return {
        "OpenStreetMap": f"https://www.openstreetmap.org/?mlat={lat}&mlon={lon}"
        f"#map={zoom}/{lat}/{lon}",
        "Mapillary": f"https://www.mapillary.com/app/?lat={lat}&lng={lon}&z={max(zoom, 11)}",
        "Street View": f"https://www.google.com/maps/@?api=1&map_action=pano&viewpoint={lat},{lon}",
    }


def looked_at(answer: Answer) -> str | None:
    """None for an ordinary photo, judged whole."""
    looked, parts = answer.looked_at, []
    if looked.kind != "photo":
        what = f"{len(answer.files or ())} files" if looked.kind == "photos" else f"a {looked.kind}"
        unit = "frame" if looked.kind == "video" else "view"
        parts.append(f"{what}, from {looked.views} {unit}{'s' * (looked.views > 1)}")
    if looked.crop:
        parts.append(f"only the crop {looked.crop}")
    if looked.thorough:
        parts.append("with three closer looks")
    # A game's panels and a post's frame are overlays too, and need no second mention.
    left_out = [what for what in _LEFT_OUT if what in looked.left_out]
    if left_out:
        parts.append(f"without {_LEFT_OUT[left_out[-1]]}")
    return ", ".join(parts) or None


def made_with(
    encoder: str, model: str | None, calibration: str | None, places: str | None = None
) -> str:
    parts = [without_folders(encoder)]
    parts += [f"the trained model {without_folders(model)}"] if model else []
    parts += [f"the places of {places}"] if places else []
    own = (
        "the built-in calibration" if calibration == BUILT_IN else f"your calibration {calibration}"
    )
    return f"{', '.join(parts)} and {own if calibration else 'no calibration'}"


def setup(answer: Answer) -> str:
    used = answer.made_with
    return made_with(used.encoder, used.model, used.calibration, used.places)


def rounded_position(own: Metadata) -> tuple[float, float] | None:
    """To about a kilometre: a page is handed on, and the exact spot may be a source's home."""
    return None if own.lat is None or own.lon is None else (round(own.lat, 2), round(own.lon, 2))


def clue_role(answer: Answer, code: str) -> str:
    name, leader = load_atlas().country_by_code(code).in_a_sentence, answer.countries[0]
    if code == leader.code or isinstance(answer, Verification):
        return f"for {name}"
    return f"against {load_atlas().country_by_code(leader.code).in_a_sentence}, and for {name}"


def clue(one: ShownClue) -> str:
    is_said = not one.seen or one.text.lower().startswith(f"{one.seen.lower()}:")
    text = one.text if is_said else f"Seen: {one.seen}. {one.text}"
    return f"{text} It counted in the answer." if one.moved_answer else text


def look_for(one: LookFor) -> str:
    return f"{one.thing[0].upper()}{one.thing[1:]}: {one.meaning}."


def why_not(answer: Answer) -> str | None:
    if (asked := answer.why_not) is None:
        return None
    if asked.code == answer.countries[0].code:
        return f"{asked.name} is the answer, so it is compared with the runner-up."
    if not asked.probability and any(one.shift >= RULED_OUT for one in answer.evidence):
        return f"{asked.name} is ruled out by your priors."
    return f"{asked.name} has {percent(asked.probability)}."


def used_album(answer: Answer) -> bool:
    """That is the only source that reads a file's time."""
    return any(one.source == "album" for one in answer.evidence)


def contest(answer: Answer) -> str:
    leader, first = answer.countries[0], answer.evidence[0]
    rival = first.against if first.favours == leader.code else first.favours
    return f"{leader.name} against {load_atlas().country_by_code(rival).name}"


def odds(one: Ground) -> str:
    if one.source == PRIOR and one.shift >= RULED_OUT:
        return f"rules out {one.against}"
    if (times := math.exp(min(abs(one.shift), 10))) < 1.05:
        return "even"
    amount = "over 1,000" if times >= 1000 else f"{float(f'{times:.2g}'):g}"
    return f"{amount} to 1 for {one.favours}"


def ground(one: Ground) -> str:
    return (
        f"your prior: {one.note}" if one.source == PRIOR else f"{one.note} [{one.source}]".strip()
    )


def writing(one: Writing) -> str:
    return f"“{one.text}”: {one.understood}" if one.text else one.understood


def grounds(level: str, finding: Finding) -> str:
    if finding.rival_ratio is None:
        return "The priors leave no rival."
    fits = [
        f"{_times(finding.rival_ratio)} {finding.alternative}",
        f"{_times(finding.ratio)} everywhere else",
    ]
    if level != "area":
        nearby = "its neighbours" if level == "country" else "the rest of the country"
        fits.insert(1, f"{_times(finding.nearby_ratio)} {nearby}")
    start = "Without its writing, the" if finding.needs_writing else "The"
    return f"{start} picture fits it {'; '.join(fits)}."


def claimed(result: ClaimResult) -> Finding:
    """The level that was claimed."""
    return list(result.levels.values())[-1]


def from_pin(result: ClaimResult) -> str:
    name, spot = claimed(result).name, result.spot
    if spot.holds_pin:
        return f"The pin lies within the claim, {name}."
    what = name if set(result.levels) & {"town", "sight"} else "the claim's likeliest place"
    return f"The pin is {spot.km_from_pin:,} km from {what}."


def _times(ratio: float) -> str:
    if (times := max(ratio, 1 / ratio)) < 1.5:
        return "about as well as"
    amount = "over 1,000" if times >= 1000 else f"{float(f'{times:.2g}'):g}"
    return f"{amount} times {'better' if ratio > 1 else 'worse'} than"
