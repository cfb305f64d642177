"""The position and time that a file claims. They are shown beside an answer and never feed it."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from PIL import ExifTags, Image

from geoclue.photos.reading import read_exif


@dataclass(frozen=True)
class Metadata:
    lat: float | None = None
    lon: float | None = None
    taken: str | None = None
    """ISO 8601, in the camera's own time."""


def read_metadata(image: Image.Image) -> Metadata:
    exif = read_exif(image)
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    lat = _degrees(gps.get(ExifTags.GPS.GPSLatitude), gps.get(ExifTags.GPS.GPSLatitudeRef), 90)
    lon = _degrees(gps.get(ExifTags.GPS.GPSLongitude), gps.get(ExifTags.GPS.GPSLongitudeRef), 180)
    if lat is None or lon is None or lat == lon == 0:  # Cameras write 0, 0 when they have no fix.
        lat = lon = None
    return Metadata(lat, lon, _time(exif.get_ifd(ExifTags.IFD.Exif)))


def _degrees(parts: Any, hemisphere: Any, limit: int) -> float | None:
    try:
        whole, *fractions = map(float, parts)
    except (TypeError, ValueError):
        return None
    # Some cameras store unused seconds as 0/0.
    value = whole + sum(p / 60**n for n, p in enumerate(fractions, 1) if not math.isnan(p))
    if not abs(value) <= limit:
        return None
    return round(-value if str(hemisphere).upper().startswith(("S", "W")) else value, 6)


def _time(details: dict[int, Any]) -> str | None:
    stamp = str(details.get(ExifTags.Base.DateTimeOriginal))[:19]
    try:
        return datetime.fromisoformat(stamp.replace(":", "-", 2)).isoformat()
    except ValueError:
        return None
