"""The default encoder. Its settings are spelt out, so that a compiled run reads no model file."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import geoclue_weights
from geoclue import Encoder, EncoderSpec, HubFiles, Preprocessing, TextSide
from geoclue_encoders import hf

FILES = HubFiles(
    "google/siglip2-base-patch16-224",
    required=("config.json", "tokenizer.model", "model.safetensors"),
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    licence="Apache-2.0",
    megabytes=1505,
)
_TOKENS, _END, _PAD = 64, 1, 0
_LOGIT_SCALE = 112.67
_WIDTH, _SUMMARISED_LAYERS = 768, (6, 9, 12)


def load() -> Encoder:
    return Encoder(
        name="siglip2",
        revision=FILES.revision,
        preprocessing=Preprocessing(224, (0.5,) * 3, (0.5,) * 3, "bilinear"),
        image_tower=lambda: hf.load_tower(FILES.fetch(), "image"),
        text=TextSide(
            lambda: hf.load_tower(FILES.fetch(), "text"), _tokenize, lambda: _LOGIT_SCALE
        ),
        shipped=geoclue_weights.FOLDER / "siglip2",
    )


def load_with_layers() -> Encoder:
    def tower() -> Any:
        from geoclue_encoders.transformers_towers import with_layers

        return with_layers(load().image_tower(), _SUMMARISED_LAYERS)

    return replace(load(), name="siglip2-layers", image_tower=tower, width=_WIDTH)


_DEFAULT = EncoderSpec(
    "siglip2",
    "The default: small, quick and free for any use",
    "Apache-2.0",
    load=lambda _: load(),
    megabytes=FILES.megabytes,
    accuracy="measured: 25/37/52/70% of 2,019 Im2GPS3k test photos within 25/200/750/2,500 km",
    is_downloaded=FILES.is_downloaded,
)
SPECS = [
    _DEFAULT,
    replace(
        _DEFAULT,
        name="siglip2-layers",
        summary="The default for training: the same, with summaries of three inner layers",
        load=lambda _: load_with_layers(),
    ),
]


def _tokenize(texts: Sequence[str]) -> list[list[int]]:
    # The model was trained on lower case, and it uses the padding as working space.
    pieces = _sentencepiece().encode([text.lower() for text in texts])
    return [[*ids[: _TOKENS - 1], _END, *[_PAD] * _TOKENS][:_TOKENS] for ids in pieces]


@cache
def _sentencepiece() -> Any:
    """Gives the same ids as tokenizer.json, and loads ten times faster."""
    from sentencepiece import SentencePieceProcessor

    folder = replace(FILES, required=("tokenizer.model",), quiet=True).fetch()
    return SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
