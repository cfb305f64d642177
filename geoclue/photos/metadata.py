"""The position and time that a file claims. They are shown beside an answer and never feed it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from PIL import ExifTags, Image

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
    """ISO 8601, in the camera's own time."""
    remark: str | None = None
    """Set when the picture speaks against that position, or the file's own cannot be used."""


def from_exif(exif: Image.Exif) -> Metadata:
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    stamp = str(exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal))
    found = _metadata(
        _degrees(gps.get(ExifTags.GPS.GPSLatitude), 90),
        _degrees(gps.get(ExifTags.GPS.GPSLongitude), 180),
        stamp[:19].replace(":", "-", 2),
    )
    if found.lat is None or found.lon is None:
        return found
    if _letter(gps.get(ExifTags.GPS.GPSStatus)) == "V":
        return Metadata(taken=found.taken, remark=_VOID)
    lat = _signed(found.lat, _letter(gps.get(ExifTags.GPS.GPSLatitudeRef)), "NS")
    lon = _signed(found.lon, _letter(gps.get(ExifTags.GPS.GPSLongitudeRef)), "EW")
    if lat is None or lon is None:
        return Metadata(taken=found.taken, remark=_NO_HEMISPHERE)
    return Metadata(lat, lon, found.taken)


def from_tags(tags: Mapping[str, str]) -> Metadata:
    """From a video's tags, where the position is written as ISO 6709 has it."""
    tags = {name.lower().removeprefix("com.apple.quicktime."): tags[name] for name in tags}
    place = tags.get("location.iso6709") or tags.get("location", "")
    found = re.match(r"([-+]\d{1,2}(?:\.\d+)?)([-+]\d{1,3}(?:\.\d+)?)(?!\d)", place)
    lat, lon = (_degrees([found[1]], 90), _degrees([found[2]], 180)) if found else [None] * 2
    return _metadata(lat, lon, tags.get("creationdate") or tags.get("creation_time", ""))


def _metadata(lat: float | None, lon: float | None, stamp: str) -> Metadata:
    if lat is None or lon is None or lat == lon == 0:  # Cameras write 0, 0 when they have no fix.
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
