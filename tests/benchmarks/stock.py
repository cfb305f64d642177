"""The baseline: what a careful user of transformers would write, with stored label embeddings.

stock.py MODEL LABELS.npy DTYPE DEVICE PHOTO...
"""

import sys

import numpy as np
import torch
import transformers
from PIL import Image, ImageOps

name, labels, dtype, device, *photos = sys.argv[1:]
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
is_clip = transformers.AutoConfig.from_pretrained(name).model_type == "clip"
kind = transformers.CLIPModel if is_clip else transformers.SiglipModel
model = kind.from_pretrained(name, dtype=getattr(torch, dtype)).to(device).eval()
processor = transformers.AutoImageProcessor.from_pretrained(name)
labels = torch.from_numpy(np.load(labels)).to(device).float()
size = 16 if device == "cpu" else 64
for start in range(0, len(photos), size):
    batch = photos[start : start + size]
    images = [ImageOps.exif_transpose(Image.open(photo)).convert("RGB") for photo in batch]
    pixels = processor(images=images, return_tensors="pt").pixel_values.to(device, model.dtype)
    with torch.inference_mode():
        vectors = model.get_image_features(pixel_values=pixels).pooler_output.float()
    for photo, best in zip(batch, (vectors @ labels.T).topk(5).indices.tolist(), strict=True):
        print(photo, best)
