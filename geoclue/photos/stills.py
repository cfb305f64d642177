"""Decodes a still photo as a viewer would show it."""

import io
import os
import re
import struct
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from geoclue.errors import DataError, PhotoError
from geoclue.photos import colour, formats, jpeg_xl, raws, sidecars
from geoclue.photos.files import DECODING_ERRORS, damaged
from geoclue.photos.metadata import Metadata, from_exif, from_xmp, merged
from geoclue.threads import allowed_cores

if TYPE_CHECKING:
    from geoclue.photos.xmp import Packet

_END_OF_SCAN = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")
_MOST_TEXT_BYTES = 4_000_000
_IPTC_PLACES = [(2, number) for number in (90, 92, 95, 100, 101)]
_PNG_KEYS = {b"exif": "exif", b"APP1": "exif", b"xmp": "xmp", b"XML:com.adobe.xmp": "xmp"}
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

    def __init__(self, file: BinaryIO, form: str, path: Path | None = None) -> None:
        """`path` is where to look for sidecars."""
        self.file, self._transfer, self._jpeg_was_decoded = file, None, False
        if form in ("AVIF", "HEIF") and (box := re.search(rb"(?s)colrnclx...(.)", file.read(8192))):
            self._transfer = box[1][0]
        self.path, self._raw_exif = path, None
        if form == "RAW" or (form == "TIFF" and _is_raw(file, path)):
            if len(data := file.read(raws.MOST_BYTES + 1)) > raws.MOST_BYTES:
                raise PhotoError(f"a RAW file over the limit of {raws.MOST_BYTES // 10**6} MB")
            file, form, self._raw_exif = raws.preview_of(data), "JPEG", raws.exif_of(data)
        self.image = _open(file, form)
        if form == "PNG":
            self.image.info.update(_png_text(file).items())
        self._jpeg: Any = getattr(self.image, "fp", None)  # Perhaps one inside a JPEG XL.
        formats.require_size(*self.image.size)
        if form == "JPEG" and _ends_in_zeros(file):
            raise damaged("its data ends before the picture does")
        # The JPEG XL decoder turns the image and keeps the tag, unless the file holds a JPEG.
        self._is_turned = form == "JXL" and self.image.format != "JPEG"
        self.size: tuple[int, int] = self.image.info.get("stored_size", self.image.size)
        """As it is stored, which may be on its side."""
        self.reduction = 1.0
        """How many of the file's pixels one pixel of a frame spans."""

    def release(self) -> None:
        del self.image

    def metadata(self) -> Metadata:
        """A sidecar holds what a user changed since, so it comes first."""
        embedded = self._embedded_xmp()
        found = [*map(from_xmp, self._sidecars), self._from_exif(from_exif) or Metadata()]
        found += [
            *map(from_xmp, embedded),
            *([sidecars.from_takeout(self.path)] if self.path else []),
        ]
        return merged(found, [*self._sidecars, *embedded])

    @property
    def names_a_place(self) -> bool:
        """In words, as an archivist would enter them."""
        from PIL.ImageFile import ImageFile
        from PIL.IptcImagePlugin import getiptcinfo

        with suppress(*DECODING_ERRORS):
            found = getiptcinfo(self.image) if isinstance(self.image, ImageFile) else None
            if found and any(map(found.get, _IPTC_PLACES)):
                return True
        return any(one.names_a_place for one in self._embedded_xmp())

    @cached_property
    def turned_by_sidecar(self) -> int | None:
        """The orientation that a sidecar gives in place of the file's own."""
        turn = _turn_in(self._sidecars)
        # These decoders turn the picture themselves, so the stored way up is not at hand.
        is_turned = self.image.format in ("HEIF", "AVIF", "TIFF") or self._is_turned
        return None if turn is None or is_turned or turn == (self._own_turn or 1) else turn

    @property
    def _own_turn(self) -> Any:
        """Pillow reads it from XMP too, but only as most programs spell it."""
        turn = self._tag(ExifTags.Base.Orientation)
        is_plain = self.image.format in ("JPEG", "PNG", "WEBP")
        return _turn_in(self._embedded_xmp()) if turn is None and is_plain else turn

    @cached_property
    def _sidecars(self) -> list[Packet]:
        return list(sidecars.packets_of(self.path)) if self.path else []

    def _embedded_xmp(self) -> list[Packet]:
        data = self.image.info.get("xmp")
        if not (
            isinstance(data, bytes)
            and re.search(rb"GPSLat|Date|Orientation|geoclue|City|Country|State|Location", data)
        ):
            return []
        from geoclue.photos.xmp import Packet

        with suppress(DataError):
            return [Packet(data.strip(b"\0 \r\n"))]
        return []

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
        profile = self.image.info.get("icc_profile")
        try:
            self.image.load()
        except OSError:
            if not is_jpeg or self.image.info.get("progressive"):
                raise
            # If picture data is missing too, the filler shows it.
            self._jpeg = _with_end_marker(self._jpeg)
            self.image = Image.open(self._jpeg, formats=["JPEG"])
            self.image.draft(None, (least_side, least_side))
            self.image.load()
        image = self.image
        if is_jpeg and _ends_in_filler(image):
            raise damaged("its data ends before the picture does")
        # Read after loading: the TIFF decoder turns the image itself and drops the tag.
        turn = _TURNS.get(self.turned_by_sidecar or self._own_turn)
        turn = None if self._is_turned else turn
        image = colour.reduced(image, max(min(image.size) // least_side, 1))
        self.reduction = max(self.size) / max(image.size)
        image = colour.to_srgb(image, profile, self._transfer)
        return [image if turn is None else image.transpose(turn)]

    def _tag(self, number: int) -> Any:
        return self._from_exif(lambda exif: exif.get(number))

    def _from_exif[Value](self, read: Callable[[Image.Exif], Value]) -> Value | None:
        """Viewers show a photo whose EXIF block is broken, so what is broken counts as absent."""
        try:
            if self._raw_exif is not None:
                return read(self._raw_exif)
            # PNG's own method would decode every pixel, even for a cached photo.
            return read(
                Image.Image.getexif(self.image)
                if self.image.format == "PNG"
                else self.image.getexif()
            )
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


def _turn_in(packets: list[Packet]) -> int | None:
    said = (one.values.get("tiff:Orientation", "") for one in packets)
    return next((int(text) for text in said if text in list("12345678")), None)


def _is_raw(file: BinaryIO, path: Path | None) -> bool:
    """Most begin like any TIFF file, of which Pillow would take the small first picture."""
    exif = Image.Exif()
    with suppress(*DECODING_ERRORS):
        exif.load_from_fp(file)
    file.seek(0)
    is_named_so = path is not None and path.suffix.lower() in formats.RAW_SUFFIXES
    is_preview = exif.get(ExifTags.Base.NewSubfileType) == 1
    return is_named_so or is_preview or ExifTags.Base.DNGVersion in exif


def _png_text(file: BinaryIO) -> dict[str, Any]:
    """EXIF and XMP in any chunk. Pillow finds those after the pixels only by decoding these."""
    found, position, at = dict[str, Any](), file.tell(), 8
    with suppress(struct.error, zlib.error, ValueError, IndexError):
        while True:
            file.seek(at)
            size, kind = struct.unpack(">I4s", file.read(8))
            at += size + 12
            if kind not in (b"eXIf", b"tEXt", b"zTXt", b"iTXt") or size > _MOST_TEXT_BYTES:
                continue
            name, _, text = (chunk := file.read(size)).partition(b"\0")
            if kind == b"eXIf":
                found["exif"] = chunk
                continue
            is_packed = kind == b"zTXt" or (kind == b"iTXt" and text[0])
            text = text[2:].split(b"\0", 2)[2] if kind == b"iTXt" else text[kind == b"zTXt" :]
            text = zlib.decompressobj().decompress(text, _MOST_TEXT_BYTES) if is_packed else text
            if name.startswith(b"Raw profile type "):  # ImageMagick's: a name, a length, then hex.
                text = bytes.fromhex(text.split(None, 2)[2].decode())
            if key := _PNG_KEYS.get(name.removeprefix(b"Raw profile type ")):
                found.setdefault(key, text)
    file.seek(position)
    return found


def _with_end_marker(file: BinaryIO) -> BinaryIO:
    """Some phones leave it out, and go straight on with a video."""
    file.seek(0)
    Image.open(
        whole := io.BytesIO(file.read()), formats=["JPEG"]
    )  # It stops where the scan starts.
    data = whole.getvalue()
    end = _END_OF_SCAN.search(data, whole.tell())
    return io.BytesIO(data[: end.start() if end else None] + b"\xff\xd9")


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
    corner = np.atleast_1d(np.asarray(image.getpixel((image.width - 1, image.height - 1))))
    if not set(corner) <= ({127, 128} if image.mode == "CMYK" else {128}):  # Inks may be inverted.
        return False
    grey = (np.atleast_3d(np.asarray(image)) == corner).all(axis=2)
    if not grey[-1].all() or grey.all():
        return False
    last = np.flatnonzero(~grey.all(axis=1))[-1]
    ragged = grey[max(0, last - 2) : last + 1].all(axis=0)
    return bool(ragged[-2:].all() and not ragged[:2].all())
