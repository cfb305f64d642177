"""The G³ network, as the authors' code has it. Importing this loads torch."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from geoclue.models.head import Head


class G3(nn.Module):
    """Attention reads the last image embedding; the classifier the first `classified` of them.

    Without `clues`, it is a linear probe behind batch norm.
    """

    clues: Tensor | None

    def __init__(
        self, widths: Sequence[int], classified: int, countries: int, clues: Tensor | None
    ) -> None:
        super().__init__()
        self.widths, self.classified = list(widths), classified
        self.register_buffer("clues", clues, persistent=False)
        if clues is not None:
            self.attention_norm = nn.BatchNorm1d(widths[-1])
            self.attention = nn.Linear(widths[-1], len(clues))
        joined = sum(widths[:classified]) + (0 if clues is None else clues.shape[1])
        self.norm = nn.BatchNorm1d(joined)
        self.classifier = nn.Linear(joined, countries)

    def forward(self, images: Sequence[Tensor]) -> tuple[Tensor, Tensor | None]:
        """The countries' logits, and the clues' logits before the ReLU."""
        parts, attention = list(images[: self.classified]), None
        if self.clues is not None:
            attention = self.attention(self.attention_norm(images[-1]))
            parts.insert(1, attention.relu().sigmoid() @ self.clues)  # A sum; the paper has a mean.
        return self.classifier(self.norm(torch.cat(parts, dim=1))), attention

    @torch.no_grad()
    def start_from_likeness(self, images: Tensor) -> None:
        """For clues in the images' own space: attend at first to those that resemble the photo."""
        assert self.clues is not None
        images = images[:, : self.clues.shape[1]]
        spread = (images @ self.clues.T).std(dim=0)[:, None] + 1e-6
        self.attention.weight.zero_()[:, : images.shape[1]] = (
            self.clues * images.std(dim=0) / spread
        )
        self.attention.bias.fill_(-1)

    @torch.no_grad()
    def folded(self) -> Head:
        """The same function with batch norm and the clue embeddings multiplied in."""
        weight, bias = _fold(self.norm, self.classifier)
        attention, attention_bias = weight.new_zeros(0, self.widths[-1]), weight.new_zeros(0)
        from_clues = weight.new_zeros(len(weight), 0)
        if self.clues is not None:
            attention, attention_bias = _fold(self.attention_norm, self.attention)
            start, end = self.widths[0], self.widths[0] + self.clues.shape[1]
            from_clues = weight[:, start:end] @ self.clues.cpu().double().T
            bias += from_clues.sum(dim=1) / 2  # A clue's score starts at a half; `Head`'s at zero.
            weight = torch.cat([weight[:, :start], weight[:, end:]], dim=1)
        arrays = (weight, bias, attention, attention_bias, from_clues)
        return Head(*(array.float().numpy() for array in arrays))


def _fold(norm: nn.BatchNorm1d, linear: nn.Linear) -> tuple[Tensor, Tensor]:
    assert norm.running_mean is not None and norm.running_var is not None
    scale, shift, mean, variance, weight, bias = (
        tensor.cpu().double()
        for tensor in (
            norm.weight,
            norm.bias,
            norm.running_mean,
            norm.running_var,
            *linear.parameters(),
        )
    )
    scale = scale / (variance + norm.eps).sqrt()
    return weight * scale, bias + weight @ (shift - mean * scale)
