"""CLIP and SigLIP models in the transformers layout, StreetCLIP among them."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geoclue import (
    TOKENIZER_FILES,
    Encoder,
    EncoderSpec,
    HubFiles,
    ModelError,
    Preprocessing,
    TextSide,
    UsageError,
    revision_of,
    with_tokenizer,
)

if TYPE_CHECKING:
    from torch.nn import Module

_SETTINGS = ("config.json", "preprocessor_config.json")
STREETCLIP = HubFiles(
    "geolocal/StreetCLIP",
    required=(*_SETTINGS, ("model.safetensors", "pytorch_model.bin")),
    optional=TOKENIZER_FILES,
    licence="CC BY-NC 4.0, non-commercial use only",
    megabytes=1710,
)
_DEFAULT_TOKENS = {"clip": 77, "siglip": 64}


def load(source: str) -> Encoder:
    """From a local folder or a Hub repository."""
    if (folder := Path(source).expanduser()).is_dir():
        return _describe(f"hf:{source}", folder, revision_of(folder))
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
        raise UsageError(f"{source!r} is neither a folder nor a Hub name such as owner/model.")
    files = replace(STREETCLIP, repo=source, licence=None, megabytes=None)
    if not files.is_downloaded():  # Look before fetching gigabytes of some other kind of model.
        _family(
            source, _read(HubFiles(source, ("config.json",), quiet=True).fetch(), "config.json")
        )
    return _from_hub(f"hf:{source}", files)


def load_tower(folder: Path, side: str) -> Module:
    from geoclue_encoders import transformers_towers

    return transformers_towers.load(folder, side)


def _from_hub(name: str, files: HubFiles) -> Encoder:
    folder = files.fetch()
    return _describe(name, folder, revision=folder.name)


def _describe(name: str, folder: Path, revision: str) -> Encoder:
    config = _read(folder, "config.json")
    family = _family(name, config)
    tokens = config.get("text_config", {}).get("max_position_embeddings", _DEFAULT_TOKENS[family])
    text = TextSide(
        tower=partial(load_tower, folder, "text"),
        tokenize=partial(_tokenize, folder, family, tokens),
        logit_scale=partial(_logit_scale, folder),
    )
    return Encoder(
        name, revision, _preprocessing(folder), partial(load_tower, folder, "image"), text
    )


def _family(name: str, config: dict[str, Any]) -> str:
    if (family := str(config.get("model_type"))) not in _DEFAULT_TOKENS:
        raise ModelError(
            f"{name} is a {family} model; hf: takes CLIP and fixed-size SigLIP models."
        )
    return family


def _read(folder: Path, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / name).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise ModelError(
            f"{folder} has no readable {name}; save the model and its processor there."
        ) from error


def _preprocessing(folder: Path) -> Preprocessing:
    settings = _read(folder, "preprocessor_config.json")

    def side(value: Any) -> int:  # Older files give a bare number.
        return int(
            value if isinstance(value, int) else value.get("shortest_edge") or value["height"]
        )

    try:
        size, crops = side(settings["size"]), settings.get("do_center_crop", False)
        return Preprocessing(
            size=side(settings["crop_size"]) if crops else size,
            mean=tuple(settings["image_mean"]),
            std=tuple(settings["image_std"]),
            resample="bilinear" if settings.get("resample") == 2 else "bicubic",
            short_side=size if crops else None,
        )
    except KeyError as error:
        raise ModelError(f"The preprocessor_config.json in {folder} lacks {error}.") from error


def _tokenize(folder: Path, family: str, length: int, texts: Sequence[str]) -> list[list[int]]:
    encode, pad = _tokenizer(folder, family, length)
    if family == "clip":  # Its attention looks only backwards, so padding would change nothing.
        return list(encode(texts))
    # SigLIP was trained on lower case, and uses the padding as working space.
    return [ids + [pad] * (length - len(ids)) for ids in encode([text.lower() for text in texts])]


@cache
def _tokenizer(folder: Path, family: str, length: int) -> tuple[Any, int]:
    """A function from texts to ids, and the padding id. tokenizer.json spares importing torch."""
    if not (with_tokenizer(folder) / "tokenizer.json").exists():
        from transformers import AutoTokenizer

        slow = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        return (
            lambda t: slow(list(t), truncation=True, max_length=length).input_ids,
            slow.pad_token_id,
        )
    from tokenizers import Tokenizer

    fast = Tokenizer.from_file(str(folder / "tokenizer.json"))
    fast.no_padding()
    fast.enable_truncation(length)
    pad = "" if family == "clip" else _read(folder, "tokenizer_config.json").get("pad_token") or ""
    pad_id = fast.token_to_id(pad["content"] if isinstance(pad, dict) else pad) or 0
    return lambda texts: [found.ids for found in fast.encode_batch(list(texts))], pad_id


def _logit_scale(folder: Path) -> float:
    from geoclue_encoders import transformers_towers

    return transformers_towers.logit_scale(folder)


SPECS = [
    EncoderSpec(
        "streetclip",
        "The model of Pixels to Places: ten times the default's arithmetic",
        str(STREETCLIP.licence),
        load=lambda _: _from_hub("streetclip", STREETCLIP),
        megabytes=STREETCLIP.megabytes,
        accuracy="published: 22.4/37.4/61.3/80.4% of Im2GPS3k within 25/200/750/2,500 km by the "
        "hierarchical method. Not run with its real weights in geoclue.",
        is_downloaded=STREETCLIP.is_downloaded,
    ),
    EncoderSpec(
        "hf",
        "Any CLIP or SigLIP model in the transformers layout",
        "the model's own",
        load=load,
        argument="REPO_OR_FOLDER",
    ),
]
