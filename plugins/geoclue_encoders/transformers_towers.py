"""CLIP and SigLIP towers from a transformers folder. Importing this loads torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import safe_open
from torch import nn

from geoclue import ModelError
from geoclue_encoders.modules import ModelCall

# Each side loads alone: SigLIP 2's text side is three quarters of its file.
_CLASSES = {
    ("clip", "image"): "CLIPVisionModelWithProjection",
    ("clip", "text"): "CLIPTextModelWithProjection",
    ("siglip", "image"): "SiglipVisionModel",
    ("siglip", "text"): "SiglipTextModel",
}


def load(folder: Path, side: str) -> nn.Module:
    transformers.logging.disable_progress_bar()
    whole = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    config: Any = whole.vision_config if side == "image" else whole.text_config
    if whole.model_type == "clip":
        config.projection_dim = whole.projection_dim  # The halves' own value is often stale.
    model, report = getattr(transformers, _CLASSES[whole.model_type, side]).from_pretrained(
        folder, config=config, weights_only=True, local_files_only=True, output_loading_info=True
    )
    if missing := sorted(report["missing_keys"]):  # transformers would fill them at random.
        raise ModelError(f"{folder} lacks {len(missing)} weights, such as {missing[0]}.")
    output = f"{side}_embeds" if whole.model_type == "clip" else "pooler_output"
    return ModelCall(model, lambda model, inputs: model(inputs)[output])


def with_layers(tower: Any, layers: Sequence[int]) -> nn.Module:
    """A SigLIP image tower that appends each channel's mean and spread over some layers' patches.

    They keep the textures, colours and camera traits that matching with captions discards.
    """

    def call(model: Any, pixels: torch.Tensor) -> torch.Tensor:
        found = model(pixels, output_hidden_states=True)
        states = [*found.hidden_states[:-1], found.last_hidden_state]
        patches = [
            nn.functional.layer_norm(states[n], states[n].shape[-1:], eps=1e-6) for n in layers
        ]
        means = [one.mean(dim=1) for one in patches]
        spreads = [
            (p - m[:, None]).square().mean(dim=1).sqrt()
            for p, m in zip(patches, means, strict=True)
        ]
        return torch.cat([found.pooler_output, *means, *spreads], dim=1)

    return ModelCall(tower.model, call)


def logit_scale(folder: Path) -> float:
    for file in sorted(folder.glob("*.safetensors")):
        with safe_open(file, "pt") as weights:
            if "logit_scale" in weights.keys():  # noqa: SIM118 (not a mapping)
                return float(weights.get_tensor("logit_scale").float().exp())
    state = torch.load(folder / "pytorch_model.bin", "cpu", weights_only=True, mmap=True)
    return float(state["logit_scale"].float().exp())
