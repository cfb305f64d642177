"""Check and time the GPU path on random weights of the default model's shape: `gpu.py [DEVICE]`.

It needs no download. Random weights time like real ones, but say little of rounding in real ones.
"""

import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import torchvision
import transformers
from PIL import Image
from safetensors.torch import save_file
from torch.utils.data import DataLoader

from geoclue import Encoder, Locator, Preprocessing, Regions, TextSide, read_dataset, train
from geoclue.arrays import unit
from geoclue.encoding import probes
from geoclue.encoding.devices import Embedder, choose_device
from geoclue.encoding.towers import load_tower
from geoclue.reading import read_photos, readable_views
from geoclue.reports.formats import to_json
from geoclue.threads import allowed_cores
from geoclue_encoders import hf, siglip2, transformers_towers

device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
folder = Path(tempfile.mkdtemp())
torch.manual_seed(0)
shape = {
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
}
config = transformers.SiglipConfig(text_config=shape, vision_config=shape | {"image_size": 256})
model = transformers.SiglipModel(config).eval()
model.save_pretrained(folder)
regions = Regions(16, 1024)
encoder = Encoder(
    "random",
    "random",
    Preprocessing(256, (0.5,) * 3, (0.5,) * 3, "bilinear"),
    lambda: transformers_towers.with_details(hf.load_tower(folder, "image"), (12, 18, 24), regions),
    TextSide(lambda: hf.load_tower(folder, "text"), list, float),
    regions=regions,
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
    def decoded(batch):
        images = [Image.open(file).convert("RGB") for file in batch]
        return processor(images=images, return_tensors="pt").pixel_values.half()

    size = min(64, -(-len(files) // allowed_cores()))
    loader = DataLoader(files, size, num_workers=allowed_cores(), collate_fn=decoded)
    with torch.inference_mode():
        for pixels in loader:
            model.get_image_features(pixel_values=pixels.to(device)).pooler_output.cpu()


small, large = write_photos((640, 480), 2000), write_photos((4000, 3000), 200)
embedder = Embedder(encoder, device)
first = seconds(lambda: list(read_photos([embedder], small[:4], False)))
print(f"first batch, with loading: {first:.1f} s")
views = np.stack(list(readable_views(small[:4], encoder.preprocessing)))
tokens = np.random.default_rng(0).integers(32000, size=(4, 64))
for side, inputs in (("image", views), ("text", tokens)):
    exact = unit(load_tower(encoder, side)(torch.from_numpy(inputs)).numpy())
    half = unit(embedder.runner(side, 1).embed(list(inputs), alone=True))
    print(f"{side}: lowest cosine of fp16 to fp32 {np.sum(exact * half, axis=1).min():.5f}")
print(
    f"{allowed_cores()} cores; auto takes",
    *(f"{choose_device('auto', n)} for {n}," for n in (1, 2000)),
)

# The default encoder's identity, so that answers use its shipped names and calibration.
locator = Locator(device=device, cache=False)
embedder = locator.resources.embedder = Embedder(
    replace(siglip2.load_large(), image_tower=encoder.image_tower), device
)


def answers(files):
    return [to_json(answer.to_record()) for answer in locator.predict_many(files)]


answers(small[:64])
model.to(device).half()
processor = transformers.SiglipImageProcessor(size={"height": 256, "width": 256})
stock(small[:64], processor)
for name, files in (("640x480", small), ("12 MP", large)):
    ours = len(files) / seconds(lambda: answers(files))  # noqa: B023
    embedding = len(files) / seconds(lambda: list(read_photos([embedder], files, False)))  # noqa: B023
    print(f"{name}: files to embeddings {embedding:.0f} photos/s")
    theirs = len(files) / seconds(lambda: stock(files, processor))  # noqa: B023
    print(f"{name}: to results {ours:.0f}/s, stock {theirs:.0f}/s, {ours / theirs:.1f}x")

# Fine-tuning, on a ResNet-50 with random weights and two countries that differ in one picture.
save_file(torchvision.models.resnet50().state_dict(), folder / "resnet.safetensors")
rows = [
    f"{shutil.copy(small[n % 2], folder / f'{n}.jpg')},{'SE NO'.split()[n % 2]}" for n in range(640)
]
(folder / "labels.csv").write_text("\n".join(["image,country", *rows]))
options = {"encoders": [f"isn:{folder / 'resnet.safetensors'}"], "clues": ["none"], "epochs": 4}
start = time.perf_counter()
done = train(read_dataset(folder), folder / "model", device=device, **options)
print(f"fine-tuning: val top-1 {done.val_top[0]}% in {time.perf_counter() - start:.0f} s")
