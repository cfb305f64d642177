"""Decodes a still photo as a viewer would show it."""

import os
import re
import warnings
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from geoclue.errors import PhotoError
from geoclue.photos import colour, formats, jpeg_xl
from geoclue.photos.files import DECODING_ERRORS, damaged
from geoclue.photos.metadata import Metadata, from_exif
from geoclue.threads import allowed_cores

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow refuses at twice this setting, and its default would turn away 200-megapixel phones.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, formats.MOST_PIXELS // 2)
# Smaller blocks stay with the thread that freed them, so each thread would hold a huge picture.
_memory = Image.core  # type: ignore[attr-defined]
_memory.set_block_size(max(_memory.get_block_size(), 64 << 20))
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module=r"PIL\.(Tiff|Jpeg)ImagePlugin")  # Odd EXIF is common.


class Still:
    """Opening one reads only its header."""

    def __init__(self, file: BinaryIO, form: str) -> None:
        self.file, self._transfer, self._jpeg_was_decoded = file, None, False
        if form in ("AVIF", "HEIF") and (box := re.search(rb"(?s)colrnclx...(.)", file.read(8192))):
            self._transfer = box[1][0]
        self.image = _open(file, form)
        self._jpeg: Any = getattr(self.image, "fp", None)  # Perhaps one inside a JPEG XL.
        formats.require_size(*self.image.size)
        if form == "JPEG" and _ends_in_zeros(file):
            raise damaged("its data ends before the picture does")
        if form == "TIFF" and self._tag(ExifTags.Base.NewSubfileType) == 1:
            raise PhotoError(formats.RAW_PROBLEM)  # Pillow would take the small preview.
        # The JPEG XL decoder turns the image and keeps the tag, unless the file holds a JPEG.
        self._is_turned = form == "JXL" and self.image.format != "JPEG"
        self.size: tuple[int, int] = self.image.info.get("stored_size", self.image.size)
        """As it is stored, which may be on its side."""
        self.reduction = 1.0
        """How many of the file's pixels one pixel of a frame spans."""

    def release(self) -> None:
        del self.image

    def metadata(self) -> Metadata:
        return self._from_exif(from_exif) or Metadata()

    def frames(self, least_side: int) -> list[Image.Image]:
        """Upright sRGB pixels, reduced early as long as `least_side` pixels remain each way."""
        # JPEG can skip most of its decoding work. HEIF would take a thumbnail, which anyone can
        # make differ from the picture.
        is_jpeg = self.image.format in ("JPEG", "MPO")
        if is_jpeg:
            if self._jpeg_was_decoded:  # At another size.
                self.image = Image.open(self._jpeg, formats=["JPEG"])
            self._jpeg_was_decoded = True
            self.image.draft(None, (least_side, least_side))
        image = self.image
        profile = image.info.get("icc_profile")
        image.load()
        if is_jpeg and _ends_in_filler(image):
            raise damaged("its data ends before the picture does")
        # Read after loading: the TIFF decoder turns the image itself and drops the tag.
        turn = _TURNS.get(self._tag(ExifTags.Base.Orientation))
        turn = None if self._is_turned else turn
        image = colour.reduced(image, max(min(image.size) // least_side, 1))
        self.reduction = max(self.size) / max(image.size)
        image = colour.to_srgb(image, profile, self._transfer)
        return [image if turn is None else image.transpose(turn)]

    def _tag(self, number: int) -> Any:
        return self._from_exif(lambda exif: exif.get(number))

    def _from_exif[Value](self, read: Callable[[Image.Exif], Value]) -> Value | None:
        """Viewers show a photo whose EXIF block is broken, so what is broken counts as absent."""
        if self.image.format == "PNG" and "exif" not in self.image.info:
            return None  # Asking would decode every pixel, even for a cached photo.
        try:
            return read(self.image.getexif())
        except DECODING_ERRORS:
            return None


def _open(file: BinaryIO, form: str) -> Image.Image:
    if form == "JXL":
        return jpeg_xl.decode(file.read())
    if form == "HEIF":
        heif = formats.require_extra("pillow_heif", "pillow-heif", "HEIC")
        heif.register_heif_opener(decode_threads=allowed_cores())
    try:
        return Image.open(file, formats=[form])
    except UnidentifiedImageError as error:
        raise damaged("no whole header") from error
    except Image.DecompressionBombError as error:
        raise formats.too_large() from error


def _ends_in_zeros(file: BinaryIO) -> bool:
    """An unfinished download may have its full size, and zeros decode as streaks."""
    data_starts = file.tell()
    file.seek(max(data_starts, file.seek(0, os.SEEK_END) - 256))
    if any(file.read()):
        return False
    file.seek(data_starts)
    return b"\xff\xd9" not in file.read()


def _ends_in_filler(image: Image.Image) -> bool:
    """Where a JPEG's data stops short of its end marker, the decoder fills in exact mid-grey.

    Unlike a grey margin, the filler starts in the middle of a row.
    """
    if image.getpixel((image.width - 1, image.height - 1)) not in (128, (128, 128, 128)):
        return False
    grey = np.asarray(image.convert("L")) == 128
    if not grey[-1].all() or grey.all():
        return False
    last = np.flatnonzero(~grey.all(axis=1))[-1]
    ragged = grey[max(0, last - 2) : last + 1].all(axis=0)
    return bool(ragged[-2:].all() and not ragged[:2].all())
