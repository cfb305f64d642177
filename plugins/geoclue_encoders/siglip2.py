"""SigLIP 2, large and small. Settings are spelt out, so that a compiled run reads no model file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import geoclue_weights
from geoclue import Encoder, EncoderSpec, HubFiles, HubSlice, Preprocessing, Regions, TextSide
from geoclue_encoders import hf

_FILE_NAMES = ("config.json", "tokenizer.model", "model.safetensors")
SMALL = HubFiles(
    "google/siglip2-base-patch16-224",
    required=_FILE_NAMES,
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    licence="Apache-2.0",
    megabytes=1505,
)
LARGE = HubFiles(
    "google/siglip2-large-patch16-256",
    required=_FILE_NAMES,
    revision="787800c8990e6f058423089178e718139608408c",
    licence="Apache-2.0",
)
LARGE_IMAGE = HubSlice(
    LARGE, "vision_model.", "image side", 1264,
    "dc68aa143137dccba16abb8257631b144fa601aca19188b82f85b28af7c73f1d",
)  # fmt: skip
LARGE_TEXT = HubSlice(
    LARGE, "text_model.", "text side", 2262,
    "9866c8f3e617367789460b9f31fff224ebcc3d5d14a34cf0723a854cc2e6c185",
)  # fmt: skip
_TOKENS, _END, _PAD = 64, 1, 0
_PATCH_PIXELS = 16


def load_small(name: str = "siglip2", layers: Sequence[int] = ()) -> Encoder:
    plain = _encoder("siglip2", SMALL, 224, 112.67, SMALL.fetch, SMALL.fetch)
    return replace(_with_details(plain, layers, width=768), name=name)


def load_large() -> Encoder:
    plain = _encoder("siglip2-large", LARGE, 256, 108.05, LARGE_IMAGE.fetch, LARGE_TEXT.fetch)
    return _with_details(plain, (12, 18, 24), width=1024)


def _encoder(
    name: str,
    files: HubFiles,
    size: int,
    logit_scale: float,
    image_folder: Callable[[], Path],
    text_folder: Callable[[], Path],
) -> Encoder:
    text = TextSide(
        lambda: hf.load_tower(text_folder(), "text"), partial(_tokenize, files), lambda: logit_scale
    )
    return Encoder(
        name=name,
        revision=files.revision,
        preprocessing=Preprocessing(size, (0.5,) * 3, (0.5,) * 3, "bilinear"),
        image_tower=lambda: hf.load_tower(image_folder(), "image"),
        text=text,
        shipped=geoclue_weights.FOLDER / name,
    )


def _with_details(plain: Encoder, layers: Sequence[int], width: int) -> Encoder:
    regions = Regions(plain.preprocessing.size // _PATCH_PIXELS, width)

    def tower() -> Any:
        from geoclue_encoders.transformers_towers import with_details

        return with_details(plain.image_tower(), layers, regions)

    return replace(plain, image_tower=tower, width=width if layers else None, regions=regions)


_SMALL = EncoderSpec(
    "siglip2",
    "The quick choice: four times as fast, and wrong more often",
    "Apache-2.0",
    load=lambda _: load_small(),
    megabytes=SMALL.megabytes,
    accuracy="measured: 25/37/52/70% of 2,019 Im2GPS3k test photos within 25/200/750/2,500 km",
    is_downloaded=SMALL.is_downloaded,
)
SPECS = [
    EncoderSpec(
        "siglip2-large",
        "The default: the most accurate, and free for any use",
        "Apache-2.0",
        load=lambda _: load_large(),
        megabytes=LARGE_IMAGE.megabytes,
        accuracy="measured: 34/48/65/80% of 2,019 Im2GPS3k test photos within 25/200/750/2,500 km",
        is_downloaded=LARGE_IMAGE.is_downloaded,
    ),
    _SMALL,
    replace(
        _SMALL,
        name="siglip2-layers",
        summary="For quick training: siglip2 with summaries of three inner layers",
        load=lambda _: load_small("siglip2-layers", (6, 9, 12)),
    ),
]


def _tokenize(files: HubFiles, texts: Sequence[str]) -> list[list[int]]:
    # The model was trained on lower case, and it uses the padding as working space.
    pieces = _sentencepiece(files).encode([text.lower() for text in texts])
    return [[*ids[: _TOKENS - 1], _END, *[_PAD] * _TOKENS][:_TOKENS] for ids in pieces]


@cache
def _sentencepiece(files: HubFiles) -> Any:
    """Gives the same ids as tokenizer.json, and loads ten times faster."""
    from sentencepiece import SentencePieceProcessor

    folder = replace(files, required=("tokenizer.model",), quiet=True).fetch()
    return SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
