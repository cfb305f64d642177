"""The G³ paper's filter: keep a sentence only if a named-entity model finds a place in it."""

from collections.abc import Callable

from geoclue.encoding.pipelines import load_pipeline
from geoclue.errors import ModelError

# The paper's three spaCy labels, and MISC, under which CoNLL models file nationalities.
_PLACE_LABELS = {"GPE", "LOC", "NORP", "MISC"}


def place_filter(model: str) -> Callable[[str], bool]:
    """From a token-classification model's Hub name or folder."""
    tag = load_pipeline("ner", model)
    if not _PLACE_LABELS & {label.split("-")[-1] for label in tag.model.config.id2label.values()}:
        raise ModelError(f"{model} is not a named-entity model that labels places.")
    return lambda sentence: any(t["entity"].split("-")[-1] in _PLACE_LABELS for t in tag(sentence))
