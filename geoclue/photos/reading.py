"""Opens a photo and decodes it as a viewer would show it."""

import io
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from geoclue.errors import PhotoError

MOST_PIXELS = 250_000_000
# Pillow knows many more, among them some that start other programs (EPS).
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP", "JPEG2000", "PPM")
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
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS // 2)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module=r"PIL\.(Tiff|Jpeg)ImagePlugin")  # Odd EXIF is common.


@contextmanager
def open_file(path: str | Path) -> Iterator[io.BufferedReader]:
    """The file's bytes. Any failure to read or decode them becomes a `PhotoError`."""
    try:
        mode = Path(path).stat().st_mode
        if stat.S_ISDIR(mode):
            raise PhotoError("the folder holds no photos")
        if not stat.S_ISREG(mode):  # Opening a pipe could wait for ever.
            raise PhotoError("not a regular file")
        with Path(path).open("rb") as file:
            yield file
    except FileNotFoundError as error:
        raise PhotoError("no such file") from error
    except Image.DecompressionBombError as error:
        raise PhotoError(f"over the limit of {MOST_PIXELS // 10**6} megapixels") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        if reason := getattr(error, "strerror", None):
            raise PhotoError(reason.lower()) from error
        raise PhotoError(f"the image is truncated or damaged ({error})") from error


def open_image(file: io.BufferedReader) -> Image.Image:
    """Read the header only."""
    start = file.read(16)
    if not start:
        raise PhotoError("the file is empty")
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError as error:
        if start.startswith((b"\xff\xd8\xff", b"\x89PNG")):
            raise PhotoError("the image is truncated or damaged (no whole header)") from error
        if start[4:8] == b"ftyp":
            raise PhotoError("HEIC photos and videos cannot be read; export a JPEG") from error
        raise PhotoError("not an image in a format that geoclue reads") from error


def decode(image: Image.Image, least_side: int) -> Image.Image:
    """Upright sRGB pixels, reduced early as long as `least_side` pixels remain each way."""
    image.draft(None, (least_side, least_side))  # JPEG can skip most of its decoding work.
    profile = image.info.get("icc_profile")
    image.load()
    # Read after loading: the TIFF decoder turns the image itself and drops the tag.
    turn = _TURNS.get(read_exif(image).get(ExifTags.Base.Orientation, 1))
    image = _to_plain_mode(image)
    if (factor := min(image.size) // least_side) > 1:
        image = image.reduce(factor)
    image = _to_srgb(image, profile)
    return image if turn is None else image.transpose(turn)


def read_exif(image: Image.Image) -> Image.Exif:
    """Viewers show a photo whose EXIF block is broken, so it counts as having none."""
    if image.format == "PNG" and "exif" not in image.info:
        return Image.Exif()  # Asking would decode every pixel, even for a cached photo.
    try:
        return image.getexif()
    except (SyntaxError, ValueError):
        return Image.Exif()


def _to_plain_mode(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":  # `convert` would clip these to white.
        values = np.asarray(image)
        white = 1 if image.mode == "F" and values.max() <= 1 else 65535
        return Image.fromarray(np.clip(values * np.float32(255 / white), 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        with_alpha = image.convert("RGBA")
        page = Image.new("RGB", image.size, "white")
        page.paste(with_alpha, mask=with_alpha)
        return page
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # Viewers ignore a profile that does not fit.
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            return converted or image
    return image.convert("RGB")
