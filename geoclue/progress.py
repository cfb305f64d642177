"""How slow work tells whoever is listening. The library itself prints nothing."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Advance = Callable[[float], None]


class Listener:
    """Receives notices and progress. This one logs the notices; subclass it to show more."""

    def notice(self, message: str) -> None:
        logging.getLogger("geoclue").info(message)

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        yield lambda amount: None


_SILENT = Listener()
_listener = ContextVar("listener", default=_SILENT)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send `listener` the notices and progress of the calls that this thread makes in the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def notice(message: str) -> None:
    """Tell the user something that is not a result."""
    _listener.get().notice(message)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Advance]:
    """Announce slow work; call what is yielded with each amount done."""
    with _listener.get().task(description, total) as advance:
        yield advance
