"""Text to unit vectors, each computed once."""

import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial

import numpy as np

from geoclue import progress, storage
from geoclue.arrays import Floats, Ints, unit
from geoclue.encoding.devices import Towers
from geoclue.encoding.encoder import Encoder, TextSide
from geoclue.encoding.loading import load_quietly
from geoclue.encoding.store import VectorStore
from geoclue.errors import ModelError, NoTextSideError
from geoclue.threads import allowed_cores, map_in_order

# Raise this when stored vectors can no longer be trusted.
CACHE_VERSION = 2
_TEXTS_A_PHOTO = 4  # How many texts cost about as much as one photo.
_CHUNK = 32
_WORTH_SAYING_SECONDS = 15


def text_side(encoder: Encoder) -> TextSide:
    if encoder.text is None:
        raise NoTextSideError(encoder.name)
    return encoder.text


def tokenize(encoder: Encoder, texts: Sequence[str]) -> list[Ints]:
    """A tokenizer that lacks its vocabulary raises nothing, and takes every word for the same."""
    read = partial(text_side(encoder).tokenize, ["cat", "dog", *texts])
    one, other, *rows = load_quietly(encoder, read)
    if list(one) == list(other):
        raise ModelError(
            f"The tokenizer of {encoder.name} cannot tell words apart: its files are missing or "
            "damaged. Download the model again."
        )
    return [np.array(ids, np.int64) for ids in rows]


def logit_scale(encoder: Encoder) -> float:
    """Reading it may need the whole model, so it is remembered."""
    read = partial(load_quietly, encoder, text_side(encoder).logit_scale)
    return float(storage.remembered(("logit scale", encoder.key), read))


def embed_texts(towers: Towers, texts: Sequence[str], what: str = "text") -> Floats:
    """One row for each text. `what` names them in the progress bar."""
    text_side(towers.encoder)
    distinct = list(dict.fromkeys(texts))
    # The device follows the size of the request, not of its uncached part: the same call then
    # always runs in the same precision.
    tower = towers.tower("text", work=len(distinct) / _TEXTS_A_PHOTO)
    name = f"texts-{towers.encoder.key}-{tower.precision}-{CACHE_VERSION}"
    with closing(VectorStore(name)) as store:
        vectors = {text: vector for text in distinct if (vector := store.get(text)) is not None}
        missing = [text for text in distinct if text not in vectors]
        tokens = tokenize(towers.encoder, missing) if missing else []

        def embed(start: int) -> dict[str, Floats]:
            found = tower.embed(tokens[start : start + _CHUNK], alone=len(missing) <= _CHUNK)
            return dict(zip(missing[start : start + _CHUNK], found, strict=True))

        with progress.task(f"Embedding {what}", len(missing)) as advance:
            started = time.monotonic()
            for number, chunk in enumerate(map_in_order(embed, range(0, len(missing), _CHUNK)), 1):
                if number == 2 * allowed_cores():
                    _estimate(what, len(missing), (time.monotonic() - started) / (number * _CHUNK))
                store.put(chunk)
                vectors.update(chunk)
                advance(len(chunk))
    return unit(np.stack([vectors[text] for text in texts]))


def _estimate(what: str, count: int, seconds_each: float) -> None:
    if (seconds := count * seconds_each) >= _WORTH_SAYING_SECONDS:
        duration = (
            f"{seconds / 60:.0f} minutes" if seconds > 90 else f"{round(seconds, -1):.0f} seconds"
        )
        progress.notice(f"Embedding {what}: {count:,} texts take about {duration}, once.")


def embed_groups(towers: Towers, groups: Sequence[Sequence[str]], what: str) -> Floats:
    """One row for each group of wordings of the same thing: their mean direction."""
    vectors = embed_texts(towers, [text for group in groups for text in group], what)
    starts = np.cumsum([0, *map(len, groups)])[:-1]
    return unit(np.add.reduceat(vectors, starts))
