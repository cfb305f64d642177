"""Tells formats apart by their first bytes, and knows which need an extra."""

import importlib
import re
import sys
from pathlib import Path
from types import ModuleType

from geoclue.errors import PhotoError
from geoclue.threads import Budget

MOST_PIXELS = 250_000_000
DECODING = Budget(MOST_PIXELS)
"""The pixels that all threads together may be decoding."""
START_BYTES = 400

# Stills by Pillow's names, then videos by FFmpeg's. Both libraries know many more, among them
# some that start other programs (EPS) or open connections (playlists).
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "WEBP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(....){0,8}avi[fs]",
    "HEIF": rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
    "JXL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "RAW": rb"II\*\0....CR|....ftypcrx |FUJIFILM|IIR[OS]|MMOR|IIU\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM....\0\0\0\0",
    "JPEG2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "PPM": rb"P[456]\s+[\d#]",
    "mov": rb"....(ftyp(?!M4[ABP])|moov|mdat|wide)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF....AVI ",
    "mpegts": rb"(G[\0-\x7f].{186}){2}G|(....G.{187}){2}....G",  # The second is a camcorder's.
    "mpeg": rb"\0\0\x01\xba",
    "dv": rb"\x1f\x07\0[\x3f\xbf]",
    "flv": rb"FLV\x01",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "PDF": rb"%PDF-",
}
_PATTERNS = {name: re.compile(pattern, re.DOTALL) for name, pattern in _SIGNATURES.items()}
VIDEOS = ("mov", "matroska", "avi", "mpegts", "mpeg", "dv", "flv", "asf")
SUFFIXES = (
    ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".tif", ".tiff", ".gif",
    ".bmp", ".jp2", ".ppm", ".heic", ".heif", ".jxl",
)  # fmt: skip
RAW_SUFFIXES = (
    ".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw",
)  # fmt: skip


def format_of(start: bytes) -> str | None:
    return next((name for name, pattern in _PATTERNS.items() if pattern.match(start)), None)


def require_extra(module: str, package: str, what: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        is_pipx = Path(sys.prefix, "pipx_metadata.json").exists()
        install = f"pipx inject {Path(sys.prefix).name}" if is_pipx else "pip install"
        raise PhotoError(f"{what} needs one more package: {install} {package}") from error


def require_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise too_large()


def too_large() -> PhotoError:
    return PhotoError(f"over the limit of {MOST_PIXELS // 10**6} megapixels")
