"""A camera's RAW file, through the JPEG preview that it holds. The sensor's data is not read."""

import io
import re
from contextlib import suppress

from PIL import Image

from geoclue.errors import PhotoError
from geoclue.photos.files import DECODING_ERRORS

MOST_BYTES = 500_000_000
_LEAST_SIDE, _MOST_TRIED, _HEADER_BYTES = 200, 64, 1 << 18
_JPEG = re.compile(rb"\xff\xd8\xff[\xc4\xdb\xe0-\xef]")
_LOSSLESS = re.compile(rb"(?s)\xff\xc3\0[\x0b-\x14]")  # The sensor's data is often stored so.
_GPS_IFD, _EXIF_IFD = 0x8825, 0x8769


def preview_of(data: bytes) -> io.BytesIO:
    """The largest. Each maker says in its own way where they lie, but all begin alike."""
    sizes: dict[int, tuple[int, int]] = {}
    for found, _ in zip(_JPEG.finditer(data), range(_MOST_TRIED), strict=False):
        header = data[found.start() : found.start() + _HEADER_BYTES]
        with suppress(*DECODING_ERRORS, Image.DecompressionBombError):
            size = Image.open(read := io.BytesIO(header), formats=["JPEG"]).size
            if min(size) >= _LEAST_SIDE and not _LOSSLESS.search(header, 0, min(read.tell(), 1000)):
                sizes[found.start()] = size
    if not sizes:
        raise PhotoError("a camera's RAW file with no preview to use; export a JPEG from it")
    return io.BytesIO(data[max(sizes, key=lambda start: min(sizes[start])) :])


def exif_of(data: bytes) -> Image.Exif | None:
    """None where only the preview has it, as in Fujifilm's files."""

    def read(tiff: bytes) -> Image.Exif:
        # Olympus and Panasonic change only TIFF's magic number.
        (exif := Image.Exif()).load({b"II": b"II*\0", b"MM": b"MM\0*"}[tiff[:2]] + tiff[4:])
        return exif

    with suppress(*DECODING_ERRORS):
        if data[:2] in (b"II", b"MM"):
            return read(data)
        # Canon's CR3 keeps each of EXIF's tables in a box of its own.
        main, taken, gps = (
            data.find(name, 0, _HEADER_BYTES) for name in (b"CMT1", b"CMT2", b"CMT4")
        )
        if main >= 0:
            exif = read(data[main + 4 : main + _HEADER_BYTES])
            for tag, at in ((_EXIF_IFD, taken), (_GPS_IFD, gps)):
                exif[tag] = dict(read(data[at + 4 : at + _HEADER_BYTES])) if at >= 0 else {}
            return read(exif.tobytes()[6:])
    return None
