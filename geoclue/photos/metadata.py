"""The position and time that a file claims. The position never feeds its own answer."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from PIL import ExifTags, Image

if TYPE_CHECKING:
    from geoclue.photos.xmp import Packet

ESTIMATED = "estimated by geoclue"
"""As the method by which a position was found."""
_VOID = "The camera marked its GPS position as void, so it is left out."
_NO_HEMISPHERE = (
    "The file's GPS position is left out: its hemisphere (north or south, east or west) is missing "
    "or unclear."
)


@dataclass(frozen=True)
class Metadata:
    lat: float | None = None
    lon: float | None = None
    taken: str | None = None
    """ISO 8601, in the camera's own time, with its offset if the file has that."""
    remark: str | None = None
    """Set when the picture speaks against that position, or the file's own cannot be used."""
    camera: str | None = None
    """Its make and model."""


def from_exif(exif: Image.Exif) -> Metadata:
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    own = exif.get_ifd(ExifTags.IFD.Exif)
    stamp = str(own.get(ExifTags.Base.DateTimeOriginal) or exif.get(ExifTags.Base.DateTimeOriginal))
    offset = re.match(r"[-+]\d\d:\d\d", str(own.get(ExifTags.Base.OffsetTimeOriginal)))
    found = checked(
        _degrees(gps.get(ExifTags.GPS.GPSLatitude), 90),
        _degrees(gps.get(ExifTags.GPS.GPSLongitude), 180),
        stamp[:19].replace(":", "-", 2) + (offset[0] if offset else ""),
    )
    names = (
        str(exif.get(tag, "")).strip("\0 ") for tag in (ExifTags.Base.Make, ExifTags.Base.Model)
    )
    unplaced = Metadata(taken=found.taken, camera=" ".join(names).strip()[:80] or None)
    method = str(gps.get(ExifTags.GPS.GPSProcessingMethod))
    if found.lat is None or found.lon is None or ESTIMATED in method:
        return unplaced
    if _letter(gps.get(ExifTags.GPS.GPSStatus)) == "V":
        return replace(unplaced, remark=_VOID)
    lat = _signed(found.lat, _letter(gps.get(ExifTags.GPS.GPSLatitudeRef)), "NS")
    lon = _signed(found.lon, _letter(gps.get(ExifTags.GPS.GPSLongitudeRef)), "EW")
    if lat is None or lon is None:
        return replace(unplaced, remark=_NO_HEMISPHERE)
    return replace(unplaced, lat=lat, lon=lon)


def from_xmp(packet: Packet) -> Metadata:
    from geoclue.photos.xmp import position_in

    values = packet.values
    times = ("exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate")
    stamp = next((values[name] for name in times if "T" in values.get(name, "")), "")
    lat, lon = position_in(values) or (None, None)
    return checked(lat, lon, stamp)


def merged(found: Sequence[Metadata], packets: Sequence[Packet]) -> Metadata:
    """Each part from the first that has it. What geoclue estimated is never a file's position."""
    placed = [one for one in found if one.lat is not None]
    if estimates := [one.estimated_position for one in packets]:
        from geoclue.photos.xmp import is_same_position

        placed = [
            one
            for one in placed
            if not any(is_same_position((one.lat or 0, one.lon or 0), own) for own in estimates)
        ]
    first: Any = {
        name: next(filter(None, (getattr(one, name) for one in found)), None)
        for name in ("taken", "camera", *(() if placed else ["remark"]))
    }
    # One source may give the same time as another, and its offset too.
    same = [one.taken for one in found if one.taken and one.taken.startswith(first["taken"])]
    return replace(
        placed[0] if placed else Metadata(), **first | {"taken": max(same, default=None)}
    )


def from_tags(tags: Mapping[str, str]) -> Metadata:
    """From a video's tags, where the position is written as ISO 6709 has it."""
    tags = {name.lower().removeprefix("com.apple.quicktime."): tags[name] for name in tags}
    place = tags.get("location.iso6709") or tags.get("location", "")
    found = re.match(r"([-+]\d{1,2}(?:\.\d+)?)([-+]\d{1,3}(?:\.\d+)?)(?!\d)", place)
    lat, lon = (_degrees([found[1]], 90), _degrees([found[2]], 180)) if found else [None] * 2
    return checked(lat, lon, tags.get("creationdate") or tags.get("creation_time", ""))


def checked(lat: float | None, lon: float | None, stamp: str) -> Metadata:
    # Cameras write 0, 0 when they have no fix.
    if lat is None or lon is None or lat == lon == 0 or not (abs(lat) <= 90 and abs(lon) <= 180):
        lat = lon = None
    try:
        return Metadata(lat, lon, datetime.fromisoformat(stamp).isoformat(timespec="seconds"))
    except ValueError:
        return Metadata(lat, lon)


def _degrees(parts: Any, limit: int) -> float | None:
    try:
        whole, *fractions = (math.nan if part != part else float(part) for part in parts)
    except TypeError, ValueError:
        return None
    # Some cameras store unused seconds as 0/0.
    value = abs(whole) + sum(abs(p) / 60**n for n, p in enumerate(fractions, 1) if p == p)
    return round(math.copysign(value, whole), 6) if value <= limit else None


def _letter(tag: Any) -> str:
    return (tag.decode("latin-1") if isinstance(tag, bytes) else str(tag or "")).strip()[:1].upper()


def _signed(degrees: float, letter: str, sides: str) -> float | None:
    """Some writers store a sign as well as the letter, or in its place."""
    if letter == sides[1] or (degrees < 0 and letter != sides[0]):
        return -abs(degrees)
    return degrees if degrees == 0 or (degrees > 0 and letter == sides[0]) else None
