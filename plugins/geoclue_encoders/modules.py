"""The torch module that the adapters share. Importing this loads torch."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn


class ModelCall(nn.Module):
    """One way of calling a model, as a module from a tensor to a tensor."""

    def __init__(self, model: nn.Module, call: Callable[[Any, Tensor], Tensor]) -> None:
        super().__init__()
        self.model, self._call = model, call

    def forward(self, inputs: Tensor) -> Tensor:
        return self._call(self.model, inputs)
