"""The frozen embeddings of the clues that G³ attends to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from geoclue import tables
from geoclue.arrays import Floats
from geoclue.clues.clue import ClueSet
from geoclue.clues.importing import NO_CLUES, open_clues
from geoclue.encoding.hub import TOKENIZER_FILES, HubFiles, with_tokenizer
from geoclue.encoding.loading import quietly
from geoclue.encoding.texts import cached_vectors
from geoclue.errors import DataError
from geoclue.storage import fingerprint

ROBERTA = HubFiles(
    "FacebookAI/roberta-base",
    ("config.json", "model.safetensors"),
    TOKENIZER_FILES,
    licence="MIT",
    megabytes=500,
)
_MOST_TOKENS = 128


def gather_clues(sources: Sequence[str]) -> ClueSet:
    sets = [open_clues(source) for source in dict.fromkeys(sources) if source != NO_CLUES]
    # A file's path would tell whoever gets the model about its author's machine.
    clues = [
        clue if "://" in clue.origin else replace(clue, origin=Path(clue.origin).name)
        for one in sets
        for clue in one.clues
    ]
    return ClueSet(" + ".join(one.name for one in sets), clues, any(s.model_written for s in sets))


def sentences_of(path: Path, count: int) -> list[str]:
    """As many as the guidebook has, so that both models have as many parameters."""
    from sentencex import segment

    found = (" ".join(one.split()) for one in segment("en", tables.read_text(path)))
    sentences = list(dict.fromkeys(one for one in found if 4 <= len(one.split()) <= 60))
    if len(sentences) < count:
        raise DataError(f"{path} has {len(sentences):,} sentences, and the clues are {count:,}.")
    return sentences[:count]


def by_roberta(texts: Sequence[str], device: str) -> Floats:
    """Each text's first token in the last layer.

    In fp32: these vectors are so alike that rounding to int8 would drown their differences.
    """
    folder = ROBERTA.fetch()

    def embed(chunks: list[list[str]]) -> Iterator[Floats]:
        with quietly():
            import transformers

            transformers.logging.disable_progress_bar()
            model = transformers.RobertaModel.from_pretrained(folder, add_pooling_layer=False)
            tokenize = transformers.RobertaTokenizer.from_pretrained(with_tokenizer(folder))
        model.to(device).eval().requires_grad_(False)
        for chunk in chunks:
            tokens = tokenize(
                chunk, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
            )
            yield model(**tokens.to(device)).last_hidden_state[:, 0].cpu().numpy()

    return cached_vectors(
        fingerprint(ROBERTA.repo, folder.name), texts, embed, "clues with RoBERTa"
    )
