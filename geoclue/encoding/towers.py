"""An encoder's torch modules, ready to export or to run on a GPU. Importing this loads torch."""

from typing import Literal

import torch
from torch import Tensor, nn

from geoclue.encoding.encoder import Encoder
from geoclue.encoding.loading import load_quietly
from geoclue.photos.preprocessing import Preprocessing

Side = Literal["image", "text"]


class FromBytes(nn.Module):
    """Normalises inside the model, so that callers move a quarter of the bytes."""

    # Older exporters give an operator and a buffer that are both called "mean" the same name.
    pixel_mean: Tensor
    pixel_std: Tensor

    def __init__(self, tower: nn.Module, preprocessing: Preprocessing) -> None:
        super().__init__()
        self.tower = tower
        self.register_buffer("pixel_mean", 255 * torch.tensor(preprocessing.mean))
        self.register_buffer("pixel_std", 255 * torch.tensor(preprocessing.std))

    def forward(self, views: Tensor) -> Tensor:  # (batch, height, width, 3) bytes
        pixels = (views.to(self.pixel_mean.dtype) - self.pixel_mean) / self.pixel_std
        vectors: Tensor = self.tower(pixels.permute(0, 3, 1, 2))
        return vectors


def load_tower(encoder: Encoder, side: Side) -> nn.Module:
    """The original model in fp32: from byte views, or from token ids."""
    if side == "image":
        tower: nn.Module = FromBytes(
            load_quietly(encoder, encoder.image_tower), encoder.preprocessing
        )
    else:
        assert encoder.text is not None
        tower = load_quietly(encoder, encoder.text.tower)
    return tower.float().requires_grad_(False).eval()
