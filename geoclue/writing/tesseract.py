"""Reads the scripts that the network cannot, where the program Tesseract is installed."""

import io
import os
import shutil
import subprocess
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageOps

from geoclue.writing.shapes import connected_parts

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
    first, *others = map(_black_on_white, lines)
    first.save(pages := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    options = ["-l", packs()[script], "--psm", "7", "-c", "tessedit_create_tsv=1"]
    words: list[list[str]] = [[] for _ in lines]
    for row in _run(["stdin", "stdout", *options], pages.getvalue()).splitlines()[1:]:
        _, page, *_, sureness, word = row.split("\t")
        letters = [unicodedata.name(c, "").lower() for c in word if c.isalpha()]
        if (
            (word := word.strip(" |\u200e\u200f"))
            and float(sureness) >= _SURE
            and all(script in name for name in letters)
        ):
            words[int(page) - 1].append(word)
    # It takes each Thai or Lao letter for a word.
    return [("" if script in ("thai", "lao") else " ").join(own) for own in words]


def _black_on_white(line: Image.Image) -> Image.Image:
    """Without the sign's rim and what lies around it, which would be read as letters."""
    grey = np.asarray(line.convert("L"), np.float32)
    height, width = grey.shape
    middle = slice(height // 6, -height // 6)
    grey = -grey if np.median(grey[middle]) < grey[middle].mean() else grey
    ink, paper = np.quantile(grey[middle], [0.03, 0.7])
    light = np.clip((grey - ink) / max(paper - ink, 1), 0, 1)
    for rows, columns in connected_parts(light < 0.7):
        central = np.abs(rows - height / 2) < height / 5
        at_edge = columns.min() == 0 or columns.max() == width - 1 or np.ptp(rows) == height - 1
        at_edge |= (rows.min() == 0 or rows.max() == height - 1) and not central.any()
        is_word = np.ptp(columns) > height / 2 and central.mean() > 0.3
        is_frame = np.ptp(columns) > 0.7 * width and central.mean() < 0.2
        if is_frame or (at_edge and not is_word):
            light[rows, columns] = 1
    return ImageOps.expand(Image.fromarray(np.minimum(330 * light, 255).astype(np.uint8)), 12, 255)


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
    except OSError, subprocess.SubprocessError:
        return ""
    return done.stdout.decode(errors="replace")
