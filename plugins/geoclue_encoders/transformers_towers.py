"""CLIP and SigLIP towers from a transformers folder. Importing this loads torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import safe_open
from torch import nn

from geoclue import ModelError, Regions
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


def with_details(tower: Any, layers: Sequence[int], regions: Regions) -> nn.Module:
    """A SigLIP image tower that appends summaries of some layers, and each region's embedding.

    A summary is each channel's mean and spread over the patches. It keeps the textures, colours and
    camera traits that matching with captions discards.
    """
    inside = torch.tensor([[True] * regions.patches**2, *regions.masks()])
    head, tower.model.use_head = tower.model.head, False
    pooling = _Pooling(head, inside)

    def call(parts: Any, pixels: torch.Tensor) -> torch.Tensor:
        found = parts[0](pixels, output_hidden_states=True)
        states = [*found.hidden_states[:-1], found.last_hidden_state]
        patches = [
            nn.functional.layer_norm(states[n], states[n].shape[-1:], eps=1e-6) for n in layers
        ]
        means = [one.mean(dim=1) for one in patches]
        spreads = [
            (p - m[:, None]).square().mean(dim=1).sqrt()
            for p, m in zip(patches, means, strict=True)
        ]
        pooled = parts[1](found.last_hidden_state)
        return torch.cat([pooled[:, 0], *means, *spreads, pooled[:, 1:].flatten(1)], dim=1)

    return ModelCall(nn.ModuleList([tower.model, pooling]), call)


class _Pooling(nn.Module):
    """SigLIP's own head, which attends to all patches, run once for each set of them."""

    keys: torch.Tensor
    outside: torch.Tensor

    def __init__(self, head: Any, inside: torch.Tensor) -> None:
        super().__init__()
        self.head, attention = head.float(), head.attention
        weights, biases = attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3)
        query = nn.functional.linear(head.probe, weights[0], biases[0]).view(-1, attention.head_dim)
        # The query is the same for every photo, so it is folded into the keys' weights.
        keys = torch.einsum("hd,hdw->wh", query, weights[1].unflatten(0, query.shape))
        self.register_buffer("keys", keys.detach() / attention.head_dim**0.5)
        self.register_buffer("outside", -1e4 * ~inside)

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        head, attention = self.head, self.head.attention
        shares = ((patches @ self.keys).mT[:, :, None] + self.outside).softmax(dim=-1)
        values = nn.functional.linear(
            patches, attention.in_proj_weight.chunk(3)[2], attention.in_proj_bias.chunk(3)[2]
        ).view(*patches.shape[:2], attention.num_heads, -1)
        pooled = attention.out_proj((shares @ values.transpose(1, 2)).transpose(1, 2).flatten(2))
        found: torch.Tensor = pooled + head.mlp(head.layernorm(pooled))
        return found


def logit_scale(folder: Path) -> float:
    for file in sorted(folder.glob("*.safetensors")):
        with safe_open(file, "pt") as weights:
            if "logit_scale" in weights.keys():  # noqa: SIM118 (not a mapping)
                return float(weights.get_tensor("logit_scale").float().exp())
    state = torch.load(folder / "pytorch_model.bin", "cpu", weights_only=True, mmap=True)
    return float(state["logit_scale"].float().exp())
