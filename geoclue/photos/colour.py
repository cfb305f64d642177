"""Any colour mode, profile or dynamic range to plain sRGB."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image

# The transfer functions of high dynamic range, by their numbers in ITU-T H.273.
PQ, HLG = 16, 18
_BAND_PIXELS = 4_000_000
_WHITE_NITS = 203  # ITU-R BT.2408
_WIDE_TO_SRGB = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def reduced(image: Image.Image, factor: int) -> Image.Image:
    """In a plain mode, and `factor` times smaller. Band by band, as a copy can be a gigabyte."""
    is_unit = image.mode == "F" and np.max(image.getextrema()) <= 1
    rows = factor * max(1, _BAND_PIXELS // (factor * image.width))
    result = None
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        band = _to_plain_mode(band, 1 if is_unit else 65535).reduce(factor)
        result = result or Image.new(band.mode, (band.width, -(-image.height // factor)))
        result.paste(band, (0, top // factor))
    assert result is not None
    return result


def _to_plain_mode(image: Image.Image, white: int) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":  # `convert` would clip these to white.
        values = np.asarray(image)
        return Image.fromarray(np.clip(values * np.float32(255 / white), 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        with_alpha = image.convert("RGBA")
        page = Image.new("RGB", image.size, "white")
        page.paste(with_alpha, mask=with_alpha)
        return page
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def to_srgb(image: Image.Image, profile: bytes | None, transfer: int | None) -> Image.Image:
    if profile:
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # Viewers ignore a profile that does not fit.
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            return converted or image
    image = image.convert("RGB")
    return _tone_mapped(image, transfer) if transfer in (PQ, HLG) else image


def _tone_mapped(image: Image.Image, transfer: int) -> Image.Image:
    """Taken for sRGB, such pixels look grey and flat."""
    signal = np.linspace(0, 1, 256, dtype=np.float32)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.83594, 0) / (18.85156 - 18.6875 * root)) ** 6.2774
    else:
        upper = (np.exp((signal - 0.55991) / 0.17883) + 0.28467) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
    light = np.maximum((nits / _WHITE_NITS)[np.asarray(image)] @ _WIDE_TO_SRGB.T, 0)
    return Image.fromarray((255 * np.tanh(light) ** (1 / 2.2)).round().astype(np.uint8))
