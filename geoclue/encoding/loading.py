"""Calls into an encoder's libraries, whose warnings and failures are not written for users."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock

from geoclue.encoding.encoder import Encoder
from geoclue.errors import GeoclueError, ModelError

LOADING = RLock()
"""Loading a model changes settings of the whole process, so threads take turns at it."""


@contextmanager
def quietly() -> Iterator[None]:
    """Hide the libraries' remarks on their own internals, which users cannot act on."""
    with LOADING, warnings.catch_warnings(action="ignore"):
        disabled = logging.root.manager.disable
        logging.disable(logging.WARNING)
        try:
            yield
        finally:
            logging.disable(disabled)


def load_quietly[Loaded](encoder: Encoder, load: Callable[[], Loaded]) -> Loaded:
    try:
        with quietly():
            return load()
    except GeoclueError:
        raise
    except Exception as error:  # A plugin's loader can fail in any way.
        raise ModelError(
            f"The files of {encoder.name} cannot be loaded: {first_line(error)}"
        ) from error


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
