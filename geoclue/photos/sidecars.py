"""The files that programs keep beside a photo: XMP, and Google Takeout's JSON."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from geoclue.errors import DataError
from geoclue.photos import formats
from geoclue.photos.metadata import Metadata, checked

if TYPE_CHECKING:
    from geoclue.photos.xmp import Packet

_MOST_BYTES = 20_000_000
_TAKEOUT_LETTERS = 46  # It cuts a name there, before ".json".
_TAKEOUT_COPY = re.compile(r"(.*?)(?:-edited)?(\(\d+\))?")


def xmp_paths(photo: Path) -> tuple[Path, Path]:
    """As digiKam and darktable name it, and as Lightroom does."""
    return photo.with_name(f"{photo.name}.xmp"), photo.with_suffix(".xmp")


def existing_xmp(photo: Path) -> list[Path]:
    found = []
    for path in xmp_paths(photo):
        # Unlike Path's own test, this one takes a name that is too long for a missing file.
        found += list(filter(os.path.isfile, (path, path.with_suffix(".XMP"))))[:1]
    return list(dict.fromkeys(found))


def read_xmp(path: Path) -> Packet:
    from geoclue.photos.xmp import Packet

    if path.stat().st_size > _MOST_BYTES:
        raise DataError("it is too large for a sidecar")
    return Packet(path.read_bytes())


def packets_of(photo: Path) -> Iterator[Packet]:
    """A broken one counts as absent, as broken EXIF does."""
    for path in existing_xmp(photo):
        with suppress(OSError, DataError):
            packet = read_xmp(path)
            # Lightroom says which of the files with that stem it is for.
            ending = packet.values.get("photoshop:SidecarForExtension", "").lower()
            if ending in ("", photo.suffix[1:].lower()) or f".{ending}" in formats.RAW_SUFFIXES:
                yield packet


def from_takeout(photo: Path) -> Metadata:
    copy = _TAKEOUT_COPY.fullmatch(photo.stem)
    named = [(photo.name, ""), *([(copy[1] + photo.suffix, copy[2] or "")] if copy else [])]
    for name, number in dict.fromkeys(named):
        for ending in (".supplemental-metadata", ""):
            path = photo.with_name(f"{(name + ending)[:_TAKEOUT_LETTERS]}{number}.json")
            with suppress(
                OSError,
                ValueError,
                LookupError,
                TypeError,
                AttributeError,
                OverflowError,
                RecursionError,
            ):
                if path.is_file() and path.stat().st_size <= _MOST_BYTES:
                    said = json.loads(path.read_bytes())
                    # Long names are cut alike, so the title says whose it is.
                    if (
                        len(name) > _TAKEOUT_LETTERS
                        and said["title"] != name
                        and not said["title"].startswith(Path(name).stem)
                    ):
                        continue
                    taken = datetime.fromtimestamp(int(said["photoTakenTime"]["timestamp"]), UTC)
                    spots = (said.get(key, {}) for key in ("geoData", "geoDataExif"))
                    spot: dict[str, float] = next(
                        (one for one in spots if one.get("latitude") or one.get("longitude")), {}
                    )
                    return checked(spot.get("latitude"), spot.get("longitude"), taken.isoformat())
    return Metadata()
