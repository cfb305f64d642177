"""Small random models, saved in the file layouts of the real ones."""

import argparse
import json
import pickle

import open_clip
import torch
import transformers
from safetensors.torch import save_file
from tokenizers.pre_tokenizers import ByteLevel
from torchvision.models import resnet50

COMMIT = "a" * 40
_TOWER = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
_OPEN_CLIP_TEXT = {"context_length": 32, "vocab_size": 49408, "width": 32, "heads": 2, "layers": 1}


def snapshot(hub_cache, repo, commit=COMMIT):
    """Where a download of `repo` would have put its files."""
    folder = hub_cache / f"models--{repo.replace('/', '--')}"
    (folder / "snapshots" / commit).mkdir(parents=True)
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text(commit)
    return folder / "snapshots" / commit


def save_clip_tokenizer(folder):
    letters = sorted(ByteLevel.alphabet())
    tokens = [*letters, *(f"{c}</w>" for c in letters), "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    transformers.CLIPTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    return len(tokens)


def save_streetclip(folder):
    """A pickled state dict, the old end-token setting, and sizes as bare numbers."""
    torch.manual_seed(0)
    text = _TOWER | {"vocab_size": save_clip_tokenizer(folder), "eos_token_id": 2}
    vision = _TOWER | {"image_size": 42, "patch_size": 14}
    config = transformers.CLIPConfig(text_config=text, vision_config=vision, projection_dim=48)
    config.save_pretrained(folder)
    torch.save(transformers.CLIPModel(config).state_dict(), folder / "pytorch_model.bin")
    processor = {
        "feature_extractor_type": "CLIPFeatureExtractor", "size": 42, "crop_size": 42,
        "resample": 3, "do_center_crop": True, "do_resize": True, "do_normalize": True,
        "image_mean": open_clip.OPENAI_DATASET_MEAN, "image_std": open_clip.OPENAI_DATASET_STD,
    }  # fmt: skip
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))


def save_clip(folder, configs):
    """Shrinks open_clip's own RN50x16-quickgelu, for the rest of this process."""
    torch.manual_seed(0)
    vision = {"image_size": 64, "layers": [1, 1, 1, 1], "width": 8, "patch_size": None}
    config = {
        "embed_dim": 32,
        "quick_gelu": True,
        "vision_cfg": vision,
        "text_cfg": _OPEN_CLIP_TEXT,
    }
    (configs / "RN50x16-quickgelu.json").write_text(json.dumps(config))
    open_clip.add_model_config(configs / "RN50x16-quickgelu.json")
    weights = open_clip.create_model("RN50x16-quickgelu").state_dict()
    save_file(weights, folder / "open_clip_model.safetensors")


def save_open_clip(folder):
    torch.manual_seed(0)
    vision = {"image_size": 48, "layers": 2, "width": 64, "patch_size": 16}
    model = {"embed_dim": 32, "vision_cfg": vision, "text_cfg": _OPEN_CLIP_TEXT}
    squash = {
        "mean": [0.5] * 3,
        "std": [0.5] * 3,
        "interpolation": "bilinear",
        "resize_mode": "squash",
    }
    (folder / "open_clip_config.json").write_text(
        json.dumps({"model_cfg": model, "preprocess_cfg": squash})
    )
    weights = open_clip.create_model(f"local-dir:{folder}", load_weights=False).state_dict()
    torch.save(weights, folder / "open_clip_pytorch_model.bin")


def save_isn(path):
    """A Lightning checkpoint with the backbone as a numbered list. Returns that backbone."""
    torch.manual_seed(0)
    backbone = torch.nn.Sequential(*list(resnet50().children())[:-1]).eval()
    weights = {f"model.{key}": value for key, value in backbone.state_dict().items()}
    weights["classifier.0.1.bias"] = torch.zeros(249)
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save({"state_dict": weights, "hyper_parameters": argparse.Namespace(lr=0.01)}, path)
    return backbone


def save_g3(folder):
    """The G³ release, for `save_clip`'s CLIP. Returns the authors' forward pass from features."""
    checkpoint = folder / "weights/g3/132/ckpts/last.ckpt"
    save_isn(checkpoint)
    clues, joined = torch.randn(4, 768), 2048 + 768 + 32
    layers = {
        "attn_layer.norm": torch.nn.BatchNorm1d(32),
        "attn_layer.fc": torch.nn.Linear(32, 4),
        "classifier.0.0": torch.nn.BatchNorm1d(joined),
        "classifier.0.1": torch.nn.Linear(joined, 3),
    }
    layers["classifier.0.0"].running_var[:2048] = 1e4  # A random ResNet's features are large.
    stored = torch.load(checkpoint, weights_only=False)
    stored["state_dict"]["attn_layer.beta"] = torch.tensor(1.0)
    for name, layer in layers.items():
        stored["state_dict"] |= layer.eval().state_dict(prefix=f"{name}.")
    torch.save(stored, checkpoint)
    for name in ("features", "s2_cells"):
        (folder / "dataset" / name).mkdir(parents=True)
    vectors = {3 - number: row.numpy() for number, row in enumerate(clues)}  # Keys are ignored.
    (folder / "dataset/features/guidebook_roberta_base.pkl").write_bytes(pickle.dumps(vectors))
    texts = [{"text": f"Clue {n}.", "geoparsed": [{"ISO3": "KEN"}]} for n in range(4)]
    (folder / "dataset/guidebook.json").write_text(json.dumps(texts))
    (folder / "dataset/s2_cells/countries.csv").write_text(
        "country,class_label,geonameid,geoJSON\n"
        f"Reunion,2,935317,{'0' * 200_000}\nKenya,0,192950,\nSweden,1,2661886,\n"
    )
    norm, attend, joined_norm, classify = layers.values()

    @torch.no_grad()
    def forward(isn, clip):
        summary = attend(norm(clip)).relu().sigmoid() @ clues
        return classify(joined_norm(torch.cat([isn, summary, clip], dim=1)))

    return forward
