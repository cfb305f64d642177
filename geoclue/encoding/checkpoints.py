"""Reads the tensors of a checkpoint without running any code in it. Importing this loads torch."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from geoclue.errors import ModelError


class _Inert:
    """Stands in for every class and function that a pickle names, and does nothing."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    """From safetensors, a saved state dict, or a Lightning checkpoint."""
    if path.suffix == ".safetensors":
        return load_file(path)
    try:
        # Lightning pickles its settings and callbacks beside the tensors.
        named = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        stand_ins: list[Any] = [(type("Inert", (_Inert,), {}), name) for name in named]
        with torch.serialization.safe_globals(stand_ins):
            stored = torch.load(path, "cpu", weights_only=True)
        entries = stored.get("state_dict", stored).items()
    except Exception as error:  # A damaged or hostile pickle can fail in any way.
        raise ModelError(
            f"{path} is not a checkpoint that can be read without running code from it. Where you "
            "trust it, save its state_dict as a .safetensors file."
        ) from error
    return {key: value for key, value in entries if isinstance(value, torch.Tensor)}
