"""Times a random model of StreetCLIP's full shape: `large_model.py PHOTO COUNT STOCK_DTYPE`.

Random weights time like real ones, as long as they compile to the same precision.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers
from open_clip.tokenizer import SimpleTokenizer
from timing import GEOCLUE, STOCK, run

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch) / "model"
    os.environ["GEOCLUE_HOME"] = scratch
    # CLIP's real vocabulary, which open_clip carries, so that prompts have their real lengths.
    real = SimpleTokenizer()
    names = {"<start_of_text>": "<|startoftext|>", "<end_of_text>": "<|endoftext|>"}
    vocabulary = {names.get(token, token): number for token, number in real.encoder.items()}
    transformers.CLIPTokenizer(vocab=vocabulary, merges=list(real.bpe_ranks)).save_pretrained(
        folder
    )
    text = {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12}
    vision = {
        "hidden_size": 1024, "intermediate_size": 4096, "num_attention_heads": 16,
        "num_hidden_layers": 24, "image_size": 336, "patch_size": 14,
    }  # fmt: skip
    config = transformers.CLIPConfig(text_config=text, vision_config=vision, projection_dim=768)
    config.save_pretrained(folder)
    torch.manual_seed(0)
    torch.save(transformers.CLIPModel(config).state_dict(), folder / "pytorch_model.bin")
    transformers.CLIPImageProcessor(size=336, crop_size=336).save_pretrained(folder)

    predict = [GEOCLUE, "predict", "--encoder", f"hf:{folder}", "--device", "cpu"]
    print(f"first answer: {run(*predict, sys.argv[1])[0]:.0f} s")
    photos = sys.argv[1:2] * int(sys.argv[2])
    print(f"later answer: {run(*predict, '--no-cache', photos[0])[0]:.1f} s")
    np.save(labels := Path(scratch) / "labels.npy", np.ones((34_000, 768), np.float16))
    ours = run(*predict, "--no-cache", *photos)[0]
    theirs = run(*STOCK, folder, labels, sys.argv[3], "cpu", *photos)[0]
    print(f"{len(photos)} photos: {ours:.0f} s, stock {theirs:.0f} s, {theirs / ours:.2f}x")
    for manifest in Path(scratch).glob("cache/compiled/*/manifest.json"):
        print(manifest.parent.name, json.loads(manifest.read_text())["precision"])
