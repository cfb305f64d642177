"""Text to unit vectors, each computed once."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial

import numpy as np

from geoclue import progress, storage
from geoclue.arrays import Floats, Ints, unit
from geoclue.encoding.devices import Embedder
from geoclue.encoding.encoder import Encoder, TextSide
from geoclue.encoding.loading import load_quietly
from geoclue.encoding.store import VectorStore
from geoclue.errors import ModelError, NoTextSideError
from geoclue.threads import allowed_cores, map_in_order

# Raise this when stored vectors can no longer be trusted.
_CACHE_VERSION = 2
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


def embed_texts(embedder: Embedder, texts: Sequence[str], what: str = "text") -> Floats:
    """One row for each text. `what` names them in the progress bar."""
    encoder = embedder.encoder
    text_side(encoder)
    # The device follows the size of the request, not of its uncached part: the same call then
    # always runs in the same precision.
    runner = embedder.runner("text", work=len(set(texts)) / _TEXTS_A_PHOTO)

    def embed(chunks: list[list[str]]) -> Iterator[Floats]:
        tokens = (tokenize(encoder, chunk) for chunk in chunks)
        return map_in_order(partial(runner.embed, alone=len(chunks) == 1), tokens)

    return unit(cached_vectors(f"{encoder.key}-{runner.precision}", texts, embed, what))


def cached_vectors(
    model: str,
    texts: Sequence[str],
    embed: Callable[[list[list[str]]], Iterator[Floats]],
    what: str,
) -> Floats:
    """`embed` is given the texts that are not stored yet, in chunks of about one length."""
    with closing(VectorStore(f"texts-{model}-{_CACHE_VERSION}")) as store:
        vectors = {text: store.get(text) for text in dict.fromkeys(texts)}
        missing = sorted((text for text, vector in vectors.items() if vector is None), key=len)
        chunks = [missing[start : start + _CHUNK] for start in range(0, len(missing), _CHUNK)]
        with progress.task(f"Embedding {what}", len(missing)) as advance:
            started = time.monotonic()
            for number, (chunk, found) in enumerate(zip(chunks, embed(chunks), strict=False), 1):
                if number == 2 * allowed_cores():
                    _estimate(what, len(missing), (time.monotonic() - started) / (number * _CHUNK))
                store.put(new := dict(zip(chunk, found, strict=True)))
                vectors.update(new)
                advance(len(chunk))
    return np.array([vectors[text] for text in texts])


def _estimate(what: str, count: int, seconds_each: float) -> None:
    if (seconds := count * seconds_each) >= _WORTH_SAYING_SECONDS:
        duration = (
            f"{seconds / 60:.0f} minutes" if seconds > 90 else f"{round(seconds, -1):.0f} seconds"
        )
        progress.notice(f"Embedding {what}: {count:,} texts take about {duration}, once.")


def embed_groups(embedder: Embedder, groups: Sequence[Sequence[str]], what: str) -> Floats:
    """One row for each group of wordings of the same thing: their mean direction."""
    vectors = embed_texts(embedder, [text for group in groups for text in group], what)
    starts = np.cumsum([0, *map(len, groups)])[:-1]
    return unit(np.add.reduceat(vectors, starts))
