"""Decodes JPEG XL with pillow-jxl-plugin's decoder. Its Pillow plugin fails from Pillow 13 on."""

import io
import math
import re

from PIL import Image

from geoclue.photos import colour, formats

_KEPT_PIXELS = 12_000_000


def decode(data: bytes) -> Image.Image:
    """Even its metadata needs every pixel, so what is kept of them is reduced at once."""
    size = size_of(data)
    formats.require_size(*size)
    with formats.DECODING.taking(math.prod(size)):
        image = _decode(data)
        factor = math.isqrt(math.prod(image.size) // _KEPT_PIXELS)
        if factor > 1 and image.format != "JPEG":
            info = image.info | {"stored_size": image.size}
            image = colour.reduced(image, factor)
            image.info = info
    return image


def _decode(data: bytes) -> Image.Image:
    library = formats.require_extra("pillow_jxl", "pillow-jxl-plugin", "JPEG XL")
    holds_jpeg, header, decoded, profile, boxes = library.Decoder()(data)
    if holds_jpeg:
        return Image.open(io.BytesIO(decoded), formats=["JPEG"])
    mode = "F" if header.mode == "F;16" else header.mode  # The decoder widens half floats.
    image = Image.frombytes(mode, (header.width, header.height), decoded)
    image.info["icc_profile"] = profile
    blocks = (re.search(rb"(?s)(II\*\0|MM\0\*).*", b.data) for b in boxes if b.box_type == b"Exif")
    if block := next(blocks, None):
        image.info["exif"] = block[0]
    return image


def size_of(data: bytes) -> tuple[int, int]:
    """From the codestream's header, because the decoder reads all of a file or none."""
    found = re.search(rb"(?:^|jxlc|jxlp....)\xff\x0a(.{1,9})", data, re.DOTALL)
    bits = int.from_bytes(found[1], "little") if found else 0

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    is_small = take(1)

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    height = side()
    ratio = (0, 1, 1.2, 4 / 3, 1.5, 16 / 9, 1.25, 2)[take(3)]
    return int(height * ratio) or side(), height
