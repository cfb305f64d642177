"""One tower of a model on the Hub, downloaded without the rest of its file."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from geoclue import progress
from geoclue.encoding import hub
from geoclue.encoding.hub import HubFiles
from geoclue.errors import ModelError

_CONFIG, _WEIGHTS = "config.json", "model.safetensors"
_HEADER_AT_MOST = 2**20


@dataclass(frozen=True)
class HubSlice:
    """The tensors whose names start with `prefix`, which must lie side by side in the file."""

    files: HubFiles
    prefix: str
    what: str
    """For the user, such as "image side"."""
    megabytes: int
    sha256: str
    """Of the safetensors file that holds just these tensors."""

    def is_downloaded(self) -> bool:
        return self._only(_WEIGHTS).is_downloaded() or (self._folder / _WEIGHTS).is_file()

    def fetch(self) -> Path:
        """A folder with the model's settings and weights. A whole copy is used if there is one."""
        with self.files.explaining_failures():
            settings = self._only(_CONFIG, quiet=True).fetch() / _CONFIG
            if self._only(_WEIGHTS).is_downloaded() or not (self._is_whole() or self._download()):
                return self._only(_WEIGHTS).fetch()
            if not (self._folder / _CONFIG).is_file():
                shutil.copyfile(settings, self._folder / _CONFIG)
            return self._folder

    @property
    def _folder(self) -> Path:
        """The Hub's client keeps this part of HF_HOME for other libraries' files."""
        from huggingface_hub import constants

        name = f"{self.files.repo.replace('/', '--')}--{self.prefix.rstrip('.')}"
        return Path(constants.HF_ASSETS_CACHE) / "geoclue" / name / self.files.revision

    def _only(self, name: str, quiet: bool = False) -> HubFiles:
        return replace(self.files, required=(name,), quiet=quiet)

    def _is_whole(self) -> bool:
        if not (path := self._folder / _WEIGHTS).is_file():
            return False
        if not (is_whole := hub.sha256_of(path) == self.sha256):
            progress.notice(f"{path} is damaged, and is downloaded again.")
            path.unlink()
        return is_whole

    def _download(self) -> bool:
        """False if the server, which may be a mirror, serves only whole files."""
        from filelock import FileLock
        from huggingface_hub import hf_hub_url
        from huggingface_hub.file_download import http_get

        url = hf_hub_url(self.files.repo, _WEIGHTS, revision=self.files.revision)
        if (opening := _first_bytes(url)) is None:
            return False
        header, start, end = _cut(opening, self.prefix)
        self._folder.mkdir(parents=True, exist_ok=True)
        path, draft = self._folder / _WEIGHTS, self._folder / f"{_WEIGHTS}.incomplete"
        named = f"the {self.what} of {self.files.repo}"
        with FileLock(self._folder / "download.lock"):
            if path.is_file():  # Another run held the lock first.
                return True
            if not draft.is_file() or not len(header) <= draft.stat().st_size:
                draft.write_bytes(header)
            done = min(draft.stat().st_size - len(header), end - start)
            left = f", of which {done / 1e6:,.0f} MB are here" * bool(done)
            progress.notice(
                f"Downloading {named} once ({self.megabytes:,} MB{left}; licence: "
                f"{self.files.licence})."
            )
            with draft.open("ab") as file, progress.task(f"Downloading {named}", end - start) as on:
                http_get(
                    url,
                    file,
                    resume_size=done,
                    headers=_range(start, end),
                    expected_size=end - start,
                    tqdm_class=hub.bar_for_one_file(on),
                )
            if hub.sha256_of(draft) != self.sha256:
                draft.unlink()
                raise ModelError(f"The download of {named} arrived damaged; run the command again.")
            draft.replace(path)
        return True


def _first_bytes(url: str) -> bytes | None:
    from huggingface_hub.utils import hf_raise_for_status, http_stream_backoff

    hub.prepare_client()
    with http_stream_backoff("GET", url, headers=_range(0, _HEADER_AT_MOST), timeout=30) as reply:
        hf_raise_for_status(reply)
        return reply.read() if reply.status_code == 206 else None


def _range(start: int, end: int) -> dict[str, str]:
    from huggingface_hub.utils import build_hf_headers

    wanted = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
    return build_hf_headers(headers=wanted)


def _cut(opening: bytes, prefix: str) -> tuple[bytes, int, int]:
    """The header of a file with just these tensors, and where their bytes are in the whole one."""
    data_at = 8 + int.from_bytes(opening[:8], "little")
    listed: dict[str, Any] = json.loads(opening[8:data_at])
    tensors = {name: entry for name, entry in listed.items() if name.startswith(prefix)}
    first, *_, last = sorted(at for entry in tensors.values() for at in entry["data_offsets"])
    for entry in tensors.values():
        entry["data_offsets"] = [at - first for at in entry["data_offsets"]]
    text = json.dumps(tensors | {"__metadata__": {"format": "pt"}}, sort_keys=True).encode()
    text += b" " * (-len(text) % 8)  # So that the tensors are aligned.
    return len(text).to_bytes(8, "little") + text, data_at + first, data_at + last
