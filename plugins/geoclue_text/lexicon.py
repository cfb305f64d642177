"""The shipped tables of place names and of common words. They hold hashes, and no text.

The hashes are sorted, and each is stored as its step from the one before.
"""

import zipfile
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np
import xxhash

import geoclue_weights
from geoclue import ModelError, load_atlas

FILE = geoclue_weights.FOLDER / "writing" / "lexicon.npz"
STEPS_A_DEGREE, STEPS_A_TENFOLD = 100, 20


class Size(IntEnum):
    SIGHT = 0
    VILLAGE = 1
    TOWN = 2
    CITY = 3
    REGION = 4


@dataclass(frozen=True)
class Entry:
    size: Size
    country: str
    lat: float
    lon: float
    odds: float
    """How many times likelier its name is on a sign there than elsewhere."""

    @property
    def region(self) -> int:
        atlas = load_atlas()
        return int(atlas.region[atlas.nearest(self.lat, self.lon, self.country)])


def key_of(folded: str) -> int:
    """Without spaces, which the reader often loses or adds."""
    # With 32 bits, one sign in some hundreds would name a town by chance.
    return xxhash.xxh3_64_intdigest(folded.replace(" ", "").encode(errors="replace")) >> 24


def places_named(folded: str) -> list[Entry]:
    own = _tables()
    return [
        Entry(
            Size(own["sizes"][row]),
            own["countries"][row].decode(),
            int(own["positions"][0, row]) / STEPS_A_DEGREE,
            int(own["positions"][1, row]) / STEPS_A_DEGREE,
            10 ** (int(own["odds"][row]) / STEPS_A_TENFOLD),
        )
        for row in _rows("names", folded)
    ]


def languages_of(folded: str) -> list[str]:
    """The codes of those in which it is common. None for an English word."""
    own = _tables()
    return [
        c
        for row in _rows("words", folded)
        for c in own["sets"][own["languages"][row]].decode().split()
    ]


def _rows(table: str, folded: str) -> range:
    keys, key = _tables()[table], np.int64(key_of(folded))
    return range(keys.searchsorted(key), keys.searchsorted(key, "right"))


@cache
def _tables() -> dict[str, Any]:
    try:
        with np.load(FILE) as file:
            steps = {name: file[name].cumsum(dtype=np.int64) for name in ("names", "words")}
            return {name: file[name] for name in file if name not in steps} | steps
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(f"{FILE} is missing or damaged; install geoclue again.") from error
