"""How slow work tells whoever is listening. The library itself prints nothing."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]


class Listener:
    """Receives notices and progress. This one logs the notices; subclass it to show more."""

    def notice(self, message: str) -> None:
        logging.getLogger("geoclue").info(message)

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        yield lambda amount: None


# Not a context variable: worker threads must reach the listener too.
_listeners = [Listener()]


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send notices and progress to `listener` while the block runs."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def notice(message: str) -> None:
    """Tell the user something that is not a result."""
    _listeners[-1].notice(message)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Advance]:
    """Announce slow work; call what is yielded with each amount done."""
    with _listeners[-1].task(description, total) as advance:
        yield advance
