"""The prior providers that come with geoclue."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from geoclue import PriorSpec, hookimpl

if TYPE_CHECKING:
    from geoclue import Prior, PriorContext

GEOCLUE_CONTRACT = 1

_PROVIDERS = {
    "place": ("A continent, group, country, region or town", "Sweden"),
}


@hookimpl
def register_priors() -> list[PriorSpec]:
    return [
        PriorSpec(name, summary, "MIT", _reader(name), example)
        for name, (summary, example) in _PROVIDERS.items()
    ]


def _reader(name: str) -> Callable[[str, PriorContext], Prior]:
    """Imports the provider's module only when it is used."""
    return lambda value, context: import_module(f"{__name__}.{name}").read(value, context)
