"""Errors whose messages are written for users."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Failure:
    """A file or row in a batch that could not be used. It is returned, never raised."""

    file: str
    error: str

    def to_record(self) -> dict[str, str]:
        return dict(vars(self))


class GeoclueError(Exception):
    """Base class: the message is one that a user can act on."""


class UsageError(GeoclueError):
    """The call itself was wrong, so running it again cannot help."""


class PriorError(UsageError):
    """A prior was not understood, or the priors leave no place."""


class NoTextSideError(UsageError):
    """An encoder that reads only images was asked to compare a photo with names."""

    def __init__(self, encoder: str) -> None:
        super().__init__(
            f"The encoder {encoder} has no text side, so it cannot compare a photo with place "
            "names. Give it a --model that `geoclue train` made with it, or choose another "
            "--encoder."
        )


class PhotoError(GeoclueError):
    """A file cannot be read as a photo. The message is the cause, without the file's name."""


class ModelError(GeoclueError):
    """A model cannot be downloaded, loaded or run."""


class PluginError(GeoclueError):
    """Installed plugins clash, or one broke its contract."""


class DataError(GeoclueError):
    """A data set, table or stored file cannot be used."""


class ResultKeptError(DataError):
    """A finished result could not be put in its place. The message says where it is."""
