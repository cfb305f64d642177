"""Models that open_clip can build, the G³ paper's CLIP among them."""

import difflib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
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
    remembered,
    revision_of,
    with_tokenizer,
)

if TYPE_CHECKING:
    from torch.nn import Module

_CONFIG = "open_clip_config.json"
_WEIGHTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")
_OPENAI_MEAN = (0.48145466, 0.4578275, 0.40821073)
_OPENAI_STD = (0.26862954, 0.26130258, 0.27577711)
CLIP = HubFiles(
    "timm/resnet50x16_clip.openai",
    required=(_WEIGHTS,),
    optional=(_CONFIG, *TOKENIZER_FILES),
    licence="MIT",
    megabytes=1160,  # From its 291 million parameters.
)
_CLIP_NAME = "RN50x16-quickgelu/openai"


def load(source: str) -> Encoder:
    """From MODEL/TAG, or from a folder as open_clip uploads them to the Hub."""
    if (folder := Path(source).expanduser()).is_dir():
        return _from_folder(f"open_clip:{source}", folder)
    return _from_tag(f"open_clip:{source}", source, replace(CLIP, licence=None, megabytes=None))


def _from_folder(name: str, folder: Path) -> Encoder:
    try:
        config = json.loads((folder / _CONFIG).read_bytes())
        settings = config.get("preprocess_cfg", {}) | config["model_cfg"]["vision_cfg"]
    except (OSError, ValueError, KeyError) as error:
        raise ModelError(f"{folder} has no readable {_CONFIG}.") from error
    architecture = f"local-dir:{folder}"
    return _describe(name, revision_of(folder), settings, folder, architecture, architecture)


def _from_tag(name: str, source: str, files: HubFiles) -> Encoder:
    key = ("open_clip", version("open_clip_torch"), source)
    settings = remembered(key, partial(_look_up, source))  # Importing open_clip takes seconds.
    folder = replace(files, repo=settings["repo"]).fetch()
    architecture = source.partition("/")[0]
    # By name, open_clip would fetch such a tokenizer again on every use.
    tokenizer = f"local-dir:{folder}" if settings["has_hub_tokenizer"] else architecture
    return _describe(
        name, f"{folder.name}/{architecture}", settings, folder, architecture, tokenizer
    )


def _look_up(source: str) -> dict[str, Any]:
    import open_clip

    architecture, _, tag = source.partition("/")
    if not (weights := open_clip.get_pretrained_cfg(architecture, tag)):
        known = ["/".join(pair) for pair in open_clip.list_pretrained()]
        close = ", ".join(difflib.get_close_matches(source, known, 3, 0.3))
        raise UsageError(
            f"{source!r} is neither a folder nor an open_clip MODEL/TAG. Close: {close}."
        )
    model = open_clip.get_model_config(architecture)
    if bool(weights.get("quick_gelu")) != bool(model.get("quick_gelu")):
        # open_clip only warns, and then gives wrong text embeddings.
        right = architecture.removesuffix("-quickgelu") + "-quickgelu" * bool(
            weights.get("quick_gelu")
        )
        raise UsageError(f"The weights {tag} have another activation; use open_clip:{right}/{tag}.")
    repo, _, file = weights["hf_hub"].rpartition("/")
    if not repo or file:
        raise ModelError(f"{source} is not on the Hub in open_clip's usual layout; give a folder.")
    return {
        "repo": repo,
        "image_size": model["vision_cfg"].get("image_size", 224),
        "has_hub_tokenizer": "hf_tokenizer_name" in model.get("text_cfg", {}),
    } | {key: weights[key] for key in ("mean", "std", "interpolation", "resize_mode")}


def _describe(
    name: str, revision: str, settings: dict[str, Any], folder: Path, model: str, tokenizer: str
) -> Encoder:
    size, mode = settings.get("image_size", 224), settings.get("resize_mode", "shortest")
    if not isinstance(size, int) or mode not in ("shortest", "squash"):
        raise ModelError(f"{name} needs images of another shape than a cropped or squashed square.")
    preprocessing = Preprocessing(
        size,
        tuple(settings.get("mean", _OPENAI_MEAN)),
        tuple(settings.get("std", _OPENAI_STD)),
        "bilinear" if settings.get("interpolation") == "bilinear" else "bicubic",
        short_side=size if mode == "shortest" else None,
    )
    text = TextSide(
        tower=partial(_tower, model, folder, "encode_text"),
        tokenize=partial(_tokenize, tokenizer),
        logit_scale=lambda: float(_build(model, folder).logit_scale.detach().exp()),
    )
    return Encoder(
        name, revision, preprocessing, partial(_tower, model, folder, "encode_image"), text
    )


def _build(architecture: str, folder: Path) -> Any:
    import open_clip

    # Asked to load them itself, open_clip only warns when there are no weights.
    file = next((folder / name for name in _WEIGHTS if (folder / name).exists()), None)
    if file is None:
        raise ModelError(f"{folder} has no {' or '.join(_WEIGHTS)}.")
    model = open_clip.create_model(architecture, load_weights=False, pretrained_text=False)
    open_clip.load_checkpoint(model, str(file), strict=True, weights_only=True)
    return model


def _tower(architecture: str, folder: Path, method: str) -> Module:
    from geoclue_encoders.modules import ModelCall

    return ModelCall(
        _build(architecture, folder), lambda model, inputs: getattr(model, method)(inputs)
    )


def _tokenize(name: str, texts: Sequence[str]) -> list[list[int]]:
    return list(_tokenizer(name)(list(texts)).tolist())


@cache
def _tokenizer(name: str) -> Any:
    import open_clip

    if name.startswith("local-dir:"):
        folder = Path(name.removeprefix("local-dir:"))
        if "hf_tokenizer_name" in (folder / _CONFIG).read_text("utf-8"):
            with_tokenizer(folder)
    return open_clip.get_tokenizer(name)


SPECS = [
    EncoderSpec(
        "clip",
        "OpenAI's CLIP RN50x16, the frozen encoder of G³",
        "MIT",
        load=lambda _: _from_tag("clip", _CLIP_NAME, CLIP),
        megabytes=CLIP.megabytes,
        accuracy="published: 60.8% country top-1 on G³'s 90-country street set with a trained "
        "linear probe. Not run with its real weights in geoclue.",
        is_downloaded=CLIP.is_downloaded,
    ),
    EncoderSpec(
        "open_clip",
        "Any open_clip model",
        "the model's own",
        load=load,
        argument="MODEL/TAG_OR_FOLDER",
    ),
]
