"""Model files from the Hugging Face Hub. With hub_slices, the only use of the network."""

import hashlib
import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from geoclue import progress, storage
from geoclue.encoding.loading import first_line
from geoclue.errors import ModelError

TOKENIZER_FILES = (
    "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json",
    "vocab.txt", "vocab.json", "merges.txt", "spiece.model", "sentencepiece.bpe.model", "spm.model",
)  # fmt: skip
_A_DAY = 24 * 3600
# A tokenizer needs one of these. Without any, transformers gives every text the same tokens.
_VOCABULARIES = (
    "tokenizer.json", "vocab.txt", "merges.txt", "spiece.model", "sentencepiece.bpe.model",
    "spm.model",
)  # fmt: skip


@dataclass(frozen=True)
class HubFiles:
    """Some files of a Hub repository."""

    repo: str
    required: tuple[str | tuple[str, ...], ...]
    """File names. Of the names in an inner tuple, the first that the repository has is taken."""
    optional: tuple[str, ...] = ()
    revision: str = "main"
    """A branch is resolved once: later runs keep the commit that was downloaded."""
    licence: str | None = None
    megabytes: int | None = None
    quiet: bool = False
    """For a small file of settings, whose download needs no announcement."""

    def local_folder(self) -> Path | None:
        """The folder of an earlier, complete download. Opens no connection."""
        from huggingface_hub import try_to_load_from_cache

        folder = None
        for names in self._choices():
            found = (try_to_load_from_cache(self.repo, n, revision=self.revision) for n in names)
            path = next((path for path in found if isinstance(path, str)), None)
            if path is None:
                return None
            folder = _snapshot_of(Path(path))
        return folder

    def is_downloaded(self) -> bool:
        return self.local_folder() is not None

    def fetch(self) -> Path:
        """The folder that holds the files, downloading them if this is their first use."""
        with self.explaining_failures():
            folder = self.local_folder()
            return folder if folder and self._is_whole(folder) else self._download()

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except ModelError:
            raise
        except Exception as error:  # The client lets its HTTP library's many errors through.
            raise ModelError(self._explain(error)) from error

    def _is_whole(self, folder: Path) -> bool:
        """A damaged file is removed. The cache names each large file after its SHA-256."""
        for name in (name for names in self._choices() for name in names):
            blob = (folder / name).resolve()
            if re.fullmatch("[0-9a-f]{64}", blob.name) and sha256_of(blob) != blob.name:
                progress.notice(f"{name} of {self.repo} is damaged, and is downloaded again.")
                blob.unlink()
                (folder / name).unlink()
                return False
        return True

    def _choices(self) -> list[tuple[str, ...]]:
        return [(names,) if isinstance(names, str) else names for names in self.required]

    def _download(self) -> Path:
        from huggingface_hub import hf_hub_download, model_info

        prepare_client()
        info = model_info(self.repo, revision=self.revision, files_metadata=True, timeout=30)
        sizes = {file.rfilename: file.size or 0 for file in info.siblings or []}
        # Required files come last, so that having them all means the download finished.
        wanted = [name for name in self.optional if name in sizes]
        for names in self._choices():
            present = [name for name in names if name in sizes]
            if not present:
                raise ModelError(f"{self.repo} has no {' or '.join(names)}; check the name.")
            wanted.append(present[0])

        total = sum(sizes[name] for name in wanted) or (self.megabytes or 0) * 10**6
        size = f"{total / 1e6:,.0f} MB" if total else "size not stated"
        licence = self.licence or getattr(info.card_data, "license", None) or "see its model card"
        if not self.quiet:
            progress.notice(f"Downloading {self.repo} once ({size}; licence: {licence}).")
        with progress.task(f"Downloading {self.repo}", total or None) as advance:
            for name in wanted:
                bar = bar_for_one_file(advance)
                path = hf_hub_download(self.repo, name, revision=self.revision, tqdm_class=bar)
        return _snapshot_of(Path(path))

    def _explain(self, error: Exception) -> str:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404):
            return (
                f"The Hub refused {self.repo} (HTTP {status}). Check the name. If the model is "
                "gated, accept its terms on huggingface.co and run `hf auth login`; if this "
                "network blocks it, copy the Hugging Face cache (HF_HOME) from elsewhere."
            )
        cause = first_line(error)
        return (
            f"{self.repo} is not on this machine and could not be downloaded ({cause}). Run the "
            "command again while online, or copy the Hugging Face cache (HF_HOME) from a machine "
            "that has the model."
        )


def prepare_client() -> None:
    from huggingface_hub import constants
    from huggingface_hub.utils import logging as hub_logging

    constants.HF_HUB_DISABLE_TELEMETRY = True  # A program may have imported it before geoclue.
    # Some set these to years, to mean "never". Past 24 days, its HTTP library cannot connect.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _A_DAY)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _A_DAY)
    hub_logging.set_verbosity(logging.ERROR)


def with_tokenizer(folder: Path) -> Path:
    """A model's folder, once it holds a tokenizer. Other programs download only the weights."""
    if folder.parent.name == "snapshots" and not _has_vocabulary(folder):
        repo = folder.parents[1].name.removeprefix("models--").replace("--", "/", 1)
        HubFiles(repo, (_VOCABULARIES,), TOKENIZER_FILES, folder.name, quiet=True).fetch()
    if not _has_vocabulary(folder):
        raise ModelError(f"{folder} has no tokenizer; save the model's tokenizer there too.")
    return folder


def _has_vocabulary(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _VOCABULARIES)


def bar_for_one_file(advance: progress.Advance) -> Any:
    """Xet opens two bars, for bytes received and bytes written. The one ahead is followed."""
    from tqdm import tqdm

    shown = 0.0

    class Relay(tqdm):  # type: ignore[type-arg]
        def __init__(self, *_: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), file=io.StringIO())
            self.update(options.get("initial"))

        def update(self, n: float | None = 1) -> None:
            nonlocal shown
            self.n += n or 0
            advance(max(self.n - shown, 0))
            shown = max(self.n, shown)

    return Relay


def sha256_of(path: Path) -> str:
    """Read again only once the file has been touched."""

    def read() -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return str(storage.remembered((str(path), path.stat().st_ctime_ns), read))


def _snapshot_of(file: Path) -> Path:
    return next(parent for parent in file.parents if parent.parent.name == "snapshots")
