"""Model files from the Hugging Face Hub: the only code that uses the network."""

import io
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from geoclue import progress
from geoclue.encoding.loading import first_line
from geoclue.errors import ModelError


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
        try:
            return self.local_folder() or self._download()
        except ModelError:
            raise
        except Exception as error:  # The client lets its HTTP library's many errors through.
            raise ModelError(self._explain(error)) from error

    def _choices(self) -> list[tuple[str, ...]]:
        return [(names,) if isinstance(names, str) else names for names in self.required]

    def _download(self) -> Path:
        from huggingface_hub import hf_hub_download, model_info
        from huggingface_hub.utils import logging as hub_logging
        from tqdm import tqdm

        hub_logging.set_verbosity(logging.ERROR)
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

            class Relay(tqdm):  # type: ignore[type-arg]
                def __init__(self, *_: Any, **options: Any) -> None:
                    super().__init__(total=options.get("total"), file=io.StringIO())

                def update(self, n: float | None = 1) -> None:
                    advance(n or 0)

            for name in wanted:
                path = hf_hub_download(self.repo, name, revision=self.revision, tqdm_class=Relay)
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


def _snapshot_of(file: Path) -> Path:
    return next(parent for parent in file.parents if parent.parent.name == "snapshots")
