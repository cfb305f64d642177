"""The position and time that a file claims. They are shown beside an answer and never feed it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from PIL import ExifTags, Image


@dataclass(frozen=True)
class Metadata:
    lat: float | None = None
    lon: float | None = None
    taken: str | None = None
    """ISO 8601, in the camera's own time."""
    remark: str | None = None
    """Set when the picture speaks against that position."""


def from_exif(exif: Image.Exif) -> Metadata:
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    lat = _degrees(gps.get(ExifTags.GPS.GPSLatitude), gps.get(ExifTags.GPS.GPSLatitudeRef), 90)
    lon = _degrees(gps.get(ExifTags.GPS.GPSLongitude), gps.get(ExifTags.GPS.GPSLongitudeRef), 180)
    stamp = str(exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal))
    return _metadata(lat, lon, stamp[:19].replace(":", "-", 2))


def from_tags(tags: Mapping[str, str]) -> Metadata:
    """From a video's tags, where the position is written as ISO 6709 has it."""
    tags = {name.lower().removeprefix("com.apple.quicktime."): tags[name] for name in tags}
    place = tags.get("location.iso6709") or tags.get("location", "")
    found = re.match(r"([-+]\d{1,2}(?:\.\d+)?)([-+]\d{1,3}(?:\.\d+)?)(?!\d)", place)
    lat, lon = (
        (_degrees([found[1]], "", 90), _degrees([found[2]], "", 180)) if found else [None] * 2
    )
    return _metadata(lat, lon, tags.get("creationdate") or tags.get("creation_time", ""))


def _metadata(lat: float | None, lon: float | None, stamp: str) -> Metadata:
    if lat is None or lon is None or lat == lon == 0:  # Cameras write 0, 0 when they have no fix.
        lat = lon = None
    try:
        return Metadata(lat, lon, datetime.fromisoformat(stamp).isoformat(timespec="seconds"))
    except ValueError:
        return Metadata(lat, lon)


def _degrees(parts: Any, hemisphere: Any, limit: int) -> float | None:
    try:
        whole, *fractions = (math.nan if part != part else float(part) for part in parts)
    except (TypeError, ValueError):
        return None
    # Some cameras store unused seconds as 0/0.
    value = whole + sum(p / 60**n for n, p in enumerate(fractions, 1) if not math.isnan(p))
    if not abs(value) <= limit:
        return None
    return round(-value if str(hemisphere).upper().startswith(("S", "W")) else value, 6)
