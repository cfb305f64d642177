"""The built-in guide: the TOML files in guide/, each a list of sentences for each country code."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import geoclue
from geoclue import ClueRequest, DataError, Passage, UsageError

_NAMED = "named"  # In place of a code: the countries are those that each sentence names.
FOLDER = Path(__file__).with_name("guide")


def read(request: ClueRequest) -> Iterator[Passage]:
    import tomllib

    if request.location:
        raise UsageError(f"The built-in guide takes no path; use guidebook:{request.location}.")
    for path in _files():
        try:
            countries = tomllib.loads(geoclue.read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise DataError(f"{path} is not valid TOML: {error}.") from error
        for code, sentences in countries.items():
            for sentence in sentences:
                yield Passage(
                    sentence, f"guide/{path.name}", countries=() if code == _NAMED else (code,)
                )


def revision() -> str:
    # A checkout on Windows may have other line ends.
    return hashlib.sha256(
        b"".join(p.read_bytes() for p in _files()).replace(b"\r", b"")
    ).hexdigest()


def _files() -> list[Path]:
    return sorted(FOLDER.glob("*.toml"))
