"""The ResNet-50 that G³ fine-tunes: with ISN's weights, or with ImageNet's. It has no text side."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from geoclue import Encoder, EncoderSpec, HubFiles, ModelError, Preprocessing, revision_of

if TYPE_CHECKING:
    from torch.nn import Module

# The G³ authors' own fine-tuned model. The same repository holds a copy of ISN's original weights,
# which their authors withdrew: that file is never fetched.
_G3_CHECKPOINT = "weights/g3/132/ckpts/last.ckpt"
G3 = HubFiles(
    "g-luo/geolocation-via-guidebook-grounding",
    required=(_G3_CHECKPOINT,),
    licence="Apache-2.0, as tagged on the Hub",
)
IMAGENET = HubFiles(
    "timm/resnet50.a1_in1k",
    required=("model.safetensors",),
    revision="767268603ca0cb0bfe326fa87277f19c419566ef",
    licence="Apache-2.0",
    megabytes=102,
)
_PREPROCESSING = Preprocessing(224, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225), "bilinear", 256)
# ISN keeps torchvision's layers in a numbered list.
_ISN_LAYERS = {"0": "conv1", "1": "bn1", "4": "layer1", "5": "layer2", "6": "layer3", "7": "layer4"}


def load_isn(file: str) -> Encoder:
    if not file:
        folder = G3.fetch()
        return Encoder("isn", folder.name, _PREPROCESSING, partial(_tower, folder / _G3_CHECKPOINT))
    if not (path := Path(file).expanduser()).is_file():
        raise ModelError(f"There is no ISN checkpoint at {path}.")
    return Encoder(f"isn:{file}", revision_of(path), _PREPROCESSING, partial(_tower, path))


def load_imagenet(_: str) -> Encoder:
    def tower() -> Module:
        return _tower(IMAGENET.fetch() / "model.safetensors")

    return Encoder("resnet50", IMAGENET.revision, _PREPROCESSING, tower)


def load_tuned(path: Path) -> Encoder:
    return Encoder("resnet50, fine-tuned", revision_of(path), _PREPROCESSING, partial(_tower, path))


def _tower(path: Path) -> Module:
    import torch
    from torchvision.models import resnet50

    from geoclue import read_tensors

    weights = {}
    for key, tensor in read_tensors(path).items():
        first, _, rest = key.removeprefix("model.").partition(".")
        if (layer := _ISN_LAYERS.get(first, first)) in _ISN_LAYERS.values():
            weights[f"{layer}.{rest}"] = tensor
    model: Module = resnet50()
    model.fc = torch.nn.Identity()
    if missing := model.load_state_dict(weights, strict=False).missing_keys:
        raise ModelError(
            f"{path} is not a ResNet-50: it lacks {missing[0]} and {len(missing) - 1} more."
        )
    return model


SPECS = [
    EncoderSpec(
        "isn",
        "The ResNet-50 inside the G³ authors' checkpoint, or your own ISN file. No text side",
        str(G3.licence),
        load=load_isn,
        argument="[FILE]",
        accuracy="published: 65.3% country top-1 on G³'s 90-country street set, fine-tuned. Not "
        "run with its real weights in geoclue.",
        is_downloaded=G3.is_downloaded,
        has_text=False,
        load_tuned=load_tuned,
    ),
    EncoderSpec(
        "resnet50",
        "The same network with ImageNet weights. No text side",
        "Apache-2.0",
        load=load_imagenet,
        megabytes=IMAGENET.megabytes,
        accuracy="not measured: it cannot locate a photo without training",
        is_downloaded=IMAGENET.is_downloaded,
        has_text=False,
        load_tuned=load_tuned,
    ),
]
