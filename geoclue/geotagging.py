"""Writes where photos were probably taken into XMP sidecars, and takes that back."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from geoclue import progress, storage
from geoclue.answers import remarks
from geoclue.atlas.places import Kind
from geoclue.errors import DataError, Failure, PhotoError, UsageError
from geoclue.inference.belief import Belief
from geoclue.inference.combining import Judgement
from geoclue.inference.knowledge import Knowledge
from geoclue.locator import Locator
from geoclue.observation import Observation
from geoclue.photos import finding, sidecars, xmp
from geoclue.photos.metadata import ESTIMATED
from geoclue.photos.opening import open_photo

type Naming = Literal["digikam", "lightroom"]
LEVELS = ("country", "region", "town")
RADIUS_KM = 25
_UNCLEAR = "it has a position that is void or unclear"
_HAS_POSITION, _HAS_PLACE = "it has a position already", "it names a place already"


@dataclass(frozen=True)
class Tagged:
    """What was done for one photo, or would be."""

    file: str
    level: str | None = None
    """The finest of "country", "region" and "town". A town comes with its position."""
    place: str = ""
    probability: float = 0.0
    position: tuple[float, float] | None = None
    why_not: str = ""
    failed: bool = False


def geotag(
    locator: Locator,
    folder: str | os.PathLike[str],
    *,
    least_probability: float = 0.9,
    naming: Naming = "digikam",
    priors: Sequence[str] = (),
    exclude: Sequence[str] = (),
    dry_run: bool = False,
) -> Iterator[Tagged]:
    """One result for each photo. To learn from the folder, give it to the locator as an album."""
    if not 0.5 <= least_probability < 1:
        raise UsageError("The probability must be at least 50%, and under 100%.")
    knowledge, passed, stems = (
        locator.understand(priors, exclude),
        Counter[str](),
        defaultdict(list),
    )
    files, untagged = list(finding.walk(_folder(folder), passed)), []
    for file in files:
        stems[Path(file).with_suffix("")].append(file)
    with progress.task("Looking for positions", len(files)) as advance:
        for file in files:
            advance(1)
            if reason := _left_alone(file):
                yield reason
            else:
                untagged.append(file)
    for one in locator.observe_spots([[file] for file in untagged]) if untagged else ():
        if isinstance(one, Failure):
            yield Tagged(one.file, why_not=one.error, failed=True)
            continue
        tagged, values = estimate(one, knowledge, least_probability)
        photo = Path(tagged.file)
        try:
            paths = _sidecars_for(photo, naming, stems[photo.with_suffix("")]) if values else []
            for path, packet in [(path, _open_for_estimate(path)) for path in paths]:
                if packet.names_a_place:  # A long run leaves time for that.
                    raise DataError("it has been given a place meanwhile")
                packet.add_estimate(values)
                if not dry_run:
                    _write(path, packet)
        except (OSError, DataError) as error:
            why = f"its sidecar cannot be written: {_cause(error)}"
            tagged = Tagged(tagged.file, why_not=why, failed=True)
        yield tagged
    if line := finding.in_words(passed):
        progress.notice(line)


def undo_geotag(folder: str | os.PathLike[str], dry_run: bool = False) -> Iterator[str | Failure]:
    """Each sidecar that held an estimate. What anyone has changed or added since stays."""
    for inside, names in finding.folders_under(_folder(folder), Counter()):
        for path in (Path(inside, name) for name in names if name.lower().endswith(".xmp")):
            try:
                if (
                    not path.is_file()
                    or xmp.WRITTEN not in (packet := sidecars.read_xmp(path)).values
                ):
                    continue
                packet.remove_estimate()
                if not dry_run:
                    path.unlink() if packet.is_empty else _write(path, packet)
                yield str(path)
            except (OSError, DataError) as error:
                yield Failure(str(path), _cause(error))


def estimate(one: Observation, knowledge: Knowledge, least: float) -> tuple[Tagged, dict[str, str]]:
    """With the properties to write: those of each level that is sure enough."""
    file, judged = one.photo.name, Judgement(one.tally, knowledge)
    if not one.is_calibrated:
        causes = [f"the source {name} failed ({why})" for name, why in one.failures.items()]
        why = causes[0] if causes else "the percentages are not calibrated for these settings"
        return Tagged(file, why_not=why, failed=True), {}
    if remarks.on_little_evidence(one.tally) and not knowledge.statements:
        return Tagged(file, why_not="it has too little to go on"), {}
    if len(one.scenes) > 1 and one.answer().strays:
        return Tagged(file, why_not="its parts may show different places"), {}
    values, tagged, names = (
        dict[str, str](),
        Tagged(file, why_not="not even its country is sure enough"),
        list[str](),
    )
    for level, name, probability, own in _levels(judged.belief):
        if probability >= least:
            names.insert(0, name)
            values |= own | {
                f"geoclue:{level.capitalize()}Probability": f"{min(probability, 0.99):.2f}"
            }
            place = ", ".join(dict.fromkeys(names))
            tagged = Tagged(file, level, place, probability, xmp.position_in(own))
        elif level == "country":
            break
    return tagged, values and values | {
        "geoclue:Note": f"The place was {ESTIMATED}, and may be wrong."
    }


def _levels(belief: Belief) -> Iterator[tuple[str, str, float, dict[str, str]]]:
    atlas, [country], [region] = belief.atlas, belief.countries(1), belief.regions(1)
    named = {"photoshop:Country": country.name, "Iptc4xmpCore:CountryCode": country.code}
    yield "country", country.name, country.probability, named
    if region.country == country.code and region.name != country.name:
        yield "region", region.name, region.probability, {"photoshop:State": region.name}
    lat, lon = float(atlas.lat[belief.pin_place]), float(atlas.lon[belief.pin_place])
    # Open country is one place of the atlas for many kilometres, so it gives no position.
    is_near = (atlas.km_from(lat, lon) <= RADIUS_KM) & (atlas.kind != Kind.RURAL)
    name, level = belief.pin_name(RADIUS_KM)
    is_town = level == "town" and not name.startswith("near ")
    if is_near[belief.pin_place]:
        yield "town", name, float(belief.probabilities @ is_near), {
            "photoshop:City" if is_town else "Iptc4xmpCore:Location": name,
            xmp.POSITION[0]: xmp.written_degrees(lat, "NS"),
            xmp.POSITION[1]: xmp.written_degrees(lon, "EW"),
            "exif:GPSHPositioningError": f"{1000 * RADIUS_KM}/1",
            "exif:GPSProcessingMethod": ESTIMATED,
        }  # fmt: skip


def _folder(given: str | os.PathLike[str]) -> str:
    if not Path(given).is_dir():
        raise UsageError(f"{os.fspath(given)} is not a folder.")
    return os.fspath(given)


def _left_alone(file: str) -> Tagged | None:
    try:
        for photo in (Path(file), *finding.raws_beside(Path(file))):
            with open_photo(photo) as opened:
                own, is_named = opened.metadata(), opened.names_a_place
            if own.lat is not None or own.remark:
                return Tagged(file, why_not=_UNCLEAR if own.lat is None else _HAS_POSITION)
            if is_named or any(
                sidecars.read_xmp(p).names_a_place for p in sidecars.existing_xmp(photo)
            ):
                return Tagged(file, why_not=_HAS_PLACE)
    except PhotoError as error:
        return Tagged(file, why_not=str(error), failed=True)
    except (OSError, DataError) as error:
        return Tagged(file, why_not=f"its sidecar cannot be read: {_cause(error)}", failed=True)
    return None


def _cause(error: OSError | DataError) -> str:
    return str(getattr(error, "strerror", None) or error)


def _sidecars_for(photo: Path, naming: Naming, same_stem: Sequence[str]) -> list[Path]:
    """Its own and its RAW twin's. One that is there already is used, however it is named."""
    found = []
    for one in (photo, *finding.raws_beside(photo)):
        by_name, by_stem = sidecars.xmp_paths(one)
        path = next(iter(sidecars.existing_xmp(one)), by_stem if naming == "lightroom" else by_name)
        # Files that differ only in their endings would each take the other's place for their own.
        found.append(by_name if path.stem == one.stem and same_stem[1:] else path)
    return list(dict.fromkeys(found))


def _open_for_estimate(path: Path) -> xmp.Packet:
    """Without an earlier estimate."""
    packet = sidecars.read_xmp(path) if path.exists() else xmp.Packet(xmp.EMPTY)
    packet.remove_estimate()
    return packet


def _write(path: Path, packet: xmp.Packet) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise DataError("it is read-only")
    with storage.replacing(path) as draft:
        draft.write_bytes(packet.to_bytes())
