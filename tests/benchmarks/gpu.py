"""Check and time the GPU path on random weights of the default model's shape: `gpu.py [DEVICE]`.

It needs no download. Random weights time like real ones, but say little of rounding in real ones.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

from geoclue import Encoder, Preprocessing, TextSide
from geoclue.arrays import unit
from geoclue.encoding import probes
from geoclue.encoding.devices import Towers, choose_device
from geoclue.encoding.photos import embed_photos, readable_views
from geoclue.encoding.towers import load_tower
from geoclue.threads import allowed_cores
from geoclue_encoders import hf

device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
folder = Path(tempfile.mkdtemp())
torch.manual_seed(0)
model = transformers.SiglipModel(transformers.SiglipConfig()).eval()
model.save_pretrained(folder)
encoder = Encoder(
    "random",
    "random",
    Preprocessing(224, (0.5,) * 3, (0.5,) * 3, "bilinear"),
    lambda: hf.load_tower(folder, "image"),
    TextSide(lambda: hf.load_tower(folder, "text"), list, float),
)


def write_photos(size, count):
    for number, view in enumerate(probes.generated_views(1000, 4, seed=0)):
        Image.fromarray(view).resize(size).save(folder / f"{size[0]}-{number}.jpg", quality=92)
    return [str(folder / f"{size[0]}-{number % 4}.jpg") for number in range(count)]


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def stock(files, processor):
    for start in range(0, len(files), 64):
        images = [Image.open(file).convert("RGB") for file in files[start : start + 64]]
        pixels = processor(images=images, return_tensors="pt").pixel_values.to(device).half()
        with torch.inference_mode():
            model.get_image_features(pixel_values=pixels).pooler_output.cpu()


small, large = write_photos((640, 480), 2000), write_photos((4000, 3000), 200)
towers = Towers(encoder, device)
first = seconds(lambda: list(embed_photos(towers, small[:4], False)))
print(f"first batch, with loading: {first:.1f} s")
views = np.stack(list(readable_views(small[:4], encoder.preprocessing)))
tokens = np.random.default_rng(0).integers(32000, size=(4, 64))
for side, inputs in (("image", views), ("text", tokens)):
    exact = unit(load_tower(encoder, side)(torch.from_numpy(inputs)).numpy())
    half = unit(towers.tower(side, 1).embed(list(inputs), alone=True))
    print(f"{side}: lowest cosine of fp16 to fp32 {np.sum(exact * half, axis=1).min():.5f}")
print(
    f"{allowed_cores()} cores; auto takes",
    *(f"{choose_device('auto', n)} for {n}," for n in (1, 2000)),
)

model.to(device).half()
processor = transformers.SiglipImageProcessor()
stock(small[:64], processor)
for name, files in (("640x480", small), ("12 MP", large)):
    ours = len(files) / seconds(lambda: list(embed_photos(towers, files, False)))  # noqa: B023
    theirs = len(files) / seconds(lambda: stock(files, processor))  # noqa: B023
    print(f"{name}: {ours:.0f} photos/s, stock fp16 loop {theirs:.0f}/s, {ours / theirs:.1f}x")
