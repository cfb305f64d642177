"""Reads the scripts that the network cannot, where the program Tesseract is installed."""

import io
import os
import shutil
import subprocess
import unicodedata
from collections.abc import Sequence
from functools import cache

from PIL import Image, ImageOps, ImageStat

_SURE = 70  # Of 100, for a word.
_SECONDS = 30


@cache
def packs() -> dict[str, str]:
    """By script, the name of its pack. Debian leaves out the folder that others have."""
    names = _run(["--list-langs"]).splitlines()[1:]
    found = {name.rpartition("/")[2].rpartition("\\")[2]: name for name in names}
    return {name.lower(): pack for name, pack in found.items() if name.istitle()}


def read(lines: Sequence[Image.Image], script: str) -> list[str]:
    """For each line, its sure words in that script."""
    if script not in packs():
        return [""] * len(lines)
    first, *others = map(_dark_on_light, lines)
    first.save(pages := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    options = ["-l", packs()[script], "--psm", "7", "-c", "tessedit_create_tsv=1"]
    words: list[list[str]] = [[] for _ in lines]
    for row in _run(["stdin", "stdout", *options], pages.getvalue()).splitlines()[1:]:
        _, page, *_, sureness, word = row.split("\t")
        letters = [unicodedata.name(c, "").lower() for c in word if c.isalpha()]
        if word.strip() and float(sureness) >= _SURE and all(script in name for name in letters):
            words[int(page) - 1].append(word.strip("\u200e\u200f"))
    # It takes each Thai or Lao letter for a word.
    return [("" if script in ("thai", "lao") else " ").join(own) for own in words]


def _dark_on_light(line: Image.Image) -> Image.Image:
    grey = ImageOps.autocontrast(line.convert("L"), cutoff=1)
    tones = ImageStat.Stat(grey)
    grey = ImageOps.invert(grey) if tones.median[0] < tones.mean[0] else grey
    return ImageOps.expand(grey, 12, int(ImageStat.Stat(grey).median[0]))


def _run(arguments: list[str], given: bytes = b"") -> str:
    """A Tesseract that is missing or fails reads nothing, and the script is still named."""
    if (program := shutil.which("tesseract")) is None:
        return ""
    try:
        done = subprocess.run(
            [program, *arguments],
            input=given,
            capture_output=True,
            timeout=_SECONDS,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace")
