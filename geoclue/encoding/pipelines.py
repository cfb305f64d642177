"""Helper models that a user names, through transformers' own pipelines."""

from pathlib import Path
from typing import Any

from geoclue.encoding.hub import HubFiles
from geoclue.encoding.loading import first_line, quietly
from geoclue.errors import ModelError

PROCESSOR_FILES = (
    "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json",
    "vocab.txt", "vocab.json", "merges.txt", "preprocessor_config.json",
)  # fmt: skip


def load_pipeline(task: str, model: str) -> Any:
    """From a Hub name or a folder, without running any of the model's own code."""
    weights = ("model.safetensors", "pytorch_model.bin")
    files = HubFiles(model, ("config.json", weights), PROCESSOR_FILES)
    folder = Path(model) if Path(model).is_dir() else files.fetch()
    try:
        with quietly():
            import transformers

            transformers.logging.disable_progress_bar()
            return transformers.pipeline(task, str(folder), device="cpu", trust_remote_code=False)
    except Exception as error:  # Loading a stranger's model can fail in any way.
        raise ModelError(f"{model} cannot be loaded for {task}: {first_line(error)}") from error
