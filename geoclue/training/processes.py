"""The processes that torchrun started, or this one alone. Together they compute what one would."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

import torch
from torch import Tensor, distributed, nn


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """Only the first process reads and writes the model's folder."""
        return self.rank == 0

    def share[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.part(len(items))]

    def part(self, length: int) -> slice:
        return slice(length * self.rank // self.count, length * (self.rank + 1) // self.count)

    def gather[Item](self, own: list[Item]) -> list[Item]:
        """Every process's share, in order."""
        if self.count == 1:
            return own
        shares: list[Any] = [None] * self.count
        distributed.all_gather_object(shares, own)
        return [item for share in shares for item in share]

    def from_leader[Item](self, value: Item) -> Item:
        return self.gather([value] if self.leads else [])[0]

    def add_up(self, tensors: Iterable[Tensor]) -> None:
        """In place."""
        for tensor in tensors if self.count > 1 else ():
            distributed.all_reduce(tensor)

    def share_batch_norm(self, network: nn.Module) -> None:
        """Normalise by the whole batch. torch's own SyncBatchNorm runs only on GPUs."""
        for layer in network.modules() if self.count > 1 else ():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.forward = partial(_shared_norm, layer)  # type: ignore[method-assign]


@contextmanager
def process_group(device: str) -> Iterator[Processes]:
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Processes()
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    # One process may wait for hours while a slower one embeds its share.
    backend = "cpu:gloo,cuda:nccl" if device == "cuda" else "gloo"
    distributed.init_process_group(backend, timeout=timedelta(hours=24))
    try:
        yield Processes(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, own: Tensor) -> Tensor:
        distributed.all_reduce(total := own.clone(memory_format=torch.contiguous_format))
        return total

    @staticmethod
    def backward(context: Any, own: Tensor) -> Tensor:
        return _Sum.forward(context, own)


def _shared_norm(layer: Any, values: Tensor) -> Tensor:
    if not layer.training:
        return torch.as_tensor(type(layer).forward(layer, values))
    add_up: Any = _Sum.apply
    others, values = [0, *range(2, values.ndim)], values.float()
    count = add_up(values.new_tensor(values.numel() / values.shape[1]))
    mean = add_up(values.sum(others, keepdim=True)) / count
    variance = add_up((values - mean).square().sum(others, keepdim=True)) / count
    with torch.no_grad():
        layer.running_mean.lerp_(mean.flatten(), layer.momentum)
        layer.running_var.lerp_(variance.flatten() * count / (count - 1), layer.momentum)
    scale = layer.weight.view_as(mean) * (variance + layer.eps).rsqrt()
    normalised: Tensor = (values - mean) * scale + layer.bias.view_as(mean)
    return normalised
