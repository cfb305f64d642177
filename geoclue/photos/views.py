"""Cuts the square that an encoder sees out of a photo."""

import numpy as np
from PIL import Image

from geoclue.arrays import Pixels
from geoclue.encoding.encoder import Preprocessing
from geoclue.photos.reading import decode

# Part of every cache key: raise it when the same file would give other pixels.
VERSION = 1
_FILTERS = {"bilinear": Image.Resampling.BILINEAR, "bicubic": Image.Resampling.BICUBIC}


def make_view(opened: Image.Image, preprocessing: Preprocessing) -> Pixels:
    """Bytes of shape (size, size, 3)."""
    size, short_side = preprocessing.size, preprocessing.short_side
    # The margin leaves the last step to the model's own filter, as in its training.
    image = decode(opened, least_side=(short_side or size) * 3 // 2)
    resample = _FILTERS[preprocessing.resample]
    if short_side is None:
        return np.asarray(image.resize((size, size), resample))
    width, height = (side * short_side // min(image.size) for side in image.size)
    left, top = (width - size) // 2, (height - size) // 2
    across, down = image.width / width, image.height / height
    box = (left * across, top * down, (left + size) * across, (top + size) * down)
    box = (*box[:2], min(box[2], image.width), min(box[3], image.height))
    return np.asarray(image.resize((size, size), resample, box))
