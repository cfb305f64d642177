"""The report on one photo or many: a page that holds everything it shows."""

import base64
import io
import os
import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from markupsafe import Markup
from PIL import Image

from geoclue.errors import Failure, PhotoError
from geoclue.locating.answer import Answer, Verification
from geoclue.locating.engine import Engine
from geoclue.locating.pointing import where_clues_match
from geoclue.locating.weighed import Weighed
from geoclue.photos.files import open_file, sha256_of
from geoclue.photos.opening import open_photo
from geoclue.photos.views import Framing, read_frames
from geoclue.reports import maps, page, words

# From which photo on: its longer side, its dots of belief and its towns. A folder of thousands
# must still give a page that opens.
_DETAIL = {0: (1280, 500, 150), 1: (720, 200, 40), 100: (280, 40, 0)}
_SHOWN_TOGETHER = 8


@dataclass(frozen=True)
class _Source:
    name: str
    """Without its folders, which would tell a reader about the author's machine."""
    sha256: str
    picture: Image.Image | None


class Report:
    """Give it to `predict` or `predict_many` as `report`, then `save` it.

    With `highlight`, it marks where in the photo each clue matches, which costs 16 photos' time.
    """

    def __init__(self, highlight: bool = False) -> None:
        self._highlight = highlight
        # On a disk, so that memory stays flat. The file has no name that others could open.
        self._cards = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        weakref.finalize(self, self._cards.close)
        self._count, self._failures = 0, list[Failure]()
        self._first: dict[str, Any] = {}

    def __len__(self) -> int:
        """How many answers it holds."""
        return self._count

    def add_failure(self, failure: Failure) -> None:
        self._failures.append(failure)

    def add(self, answer: Answer, weighed: Weighed, engine: Engine, framing: Framing) -> None:
        side, dots, towns = _DETAIL[max(start for start in _DETAIL if start <= self._count)]
        files = weighed.photo.files or [weighed.photo.file]
        sources = [
            _read(file, framing, side // (1 + bool(n)) if n < _SHOWN_TOGETHER else 0)
            for n, file in enumerate(files)
        ]
        pictures = [source.picture for source in sources if source.picture]
        wanted = self._highlight and pictures and answer.clues
        values = {
            "answer": answer,
            "verified": isinstance(answer, Verification),
            "sources": sources,
            "images": [_as_url(picture) for picture in pictures],
            "boxes": where_clues_match(engine, pictures[0], answer.clues) if wanted else [],
            "words": words,
            "drawn": {
                "pin": vars(answer.pin),
                "dots": maps.belief_dots(weighed.belief, answer.pin, dots),
                "towns": maps.towns(answer.pin, towns) if towns else [],
                "own": words.rounded_position(answer.metadata),
            },
        }
        if not self._count:
            self._first = values | {"prior": maps.prior_path(weighed.knowledge)}
        self._cards.write(page.render("card.html", **values, number=self._count))
        self._count += 1

    def save(self, path: str | os.PathLike[str]) -> None:
        if not self._count:
            raise PhotoError(f"No photo could be read, so {os.fspath(path)} was not written.")
        self._cards.seek(0)
        page.save(
            Path(path),
            "single.html" if self._count == 1 else "gallery.html",
            **self._first,
            count=self._count,
            cards=map(Markup, self._cards),
            failures=self._failures,
            world_towns=maps.towns(None, 700),
        )


def _read(path: str, framing: Framing, side: int) -> _Source:
    name = PurePath(path).name
    try:
        with open_file(path) as file:
            digest = sha256_of(file)
            if not side:
                return _Source(name, digest, None)
            picture = read_frames(open_photo(file), side * 9 // 16, framing.crop)[0]
    except PhotoError:
        return _Source(name, "the file changed while it was read", None)
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    return _Source(name, digest, picture)


def _as_url(picture: Image.Image) -> Markup:
    """From the pixels alone: Pillow would carry a comment over."""
    encoded = io.BytesIO()
    Image.frombytes("RGB", picture.size, picture.tobytes()).save(encoded, "JPEG", quality=82)
    return Markup(f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}")
