"""Helper models that a user names, through transformers' own pipelines."""

from pathlib import Path
from typing import Any

from geoclue.encoding.hub import TOKENIZER_FILES, HubFiles, with_tokenizer
from geoclue.encoding.loading import first_line, quietly
from geoclue.errors import ModelError


def load_pipeline(task: str, model: str) -> Any:
    """From a Hub name or a folder, without running any of the model's own code."""
    weights = ("model.safetensors", "pytorch_model.bin")
    files = HubFiles(
        model, ("config.json", weights), (*TOKENIZER_FILES, "preprocessor_config.json")
    )
    folder = Path(model) if Path(model).is_dir() else files.fetch()
    if task == "ner":
        with_tokenizer(folder)
    try:
        with quietly():
            import transformers

            transformers.logging.disable_progress_bar()
            return transformers.pipeline(task, str(folder), device="cpu", trust_remote_code=False)
    except Exception as error:  # Loading a stranger's model can fail in any way.
        raise ModelError(f"{model} cannot be loaded for {task}: {first_line(error)}") from error
