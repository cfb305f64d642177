"""The G³ paper's filter: keep a sentence only if a named-entity model finds a place in it."""

from collections.abc import Callable
from pathlib import Path

from geoclue.encoding.hub import HubFiles
from geoclue.encoding.loading import first_line, quietly
from geoclue.errors import ModelError

# The paper's three spaCy labels, and MISC, under which CoNLL models file nationalities.
_PLACE_LABELS = {"GPE", "LOC", "NORP", "MISC"}
TOKENIZER_FILES = (
    "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json",
    "vocab.txt", "vocab.json", "merges.txt",
)  # fmt: skip


def place_filter(model: str) -> Callable[[str], bool]:
    """From a token-classification model's Hub name or folder."""
    weights = ("model.safetensors", "pytorch_model.bin")
    files = HubFiles(model, ("config.json", weights), TOKENIZER_FILES)
    folder = Path(model) if Path(model).is_dir() else files.fetch()
    try:
        with quietly():
            import transformers

            transformers.logging.disable_progress_bar()
            tag = transformers.pipeline("ner", str(folder), device="cpu", trust_remote_code=False)
    except Exception as error:  # Loading a stranger's model can fail in any way.
        raise ModelError(f"{model} cannot be loaded: {first_line(error)}") from error
    if not _PLACE_LABELS & {label.split("-")[-1] for label in tag.model.config.id2label.values()}:
        raise ModelError(f"{model} is not a named-entity model that labels places.")
    return lambda sentence: any(t["entity"].split("-")[-1] in _PLACE_LABELS for t in tag(sentence))
