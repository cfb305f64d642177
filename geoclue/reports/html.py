"""The report on one photo or many: a page that holds everything it shows."""

import base64
import io
import os
import tempfile
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import Any

from markupsafe import Markup
from PIL import Image

from geoclue.answers.answer import Answer, Verification
from geoclue.errors import Failure, PhotoError
from geoclue.inference.combining import Judgement
from geoclue.observation import Observation
from geoclue.reports import maps, page

# From which photo on: its longer side, its dots of belief and its towns. A folder of thousands
# must still give a page that opens.
_DETAIL = {0: (1280, 500, 150), 1: (720, 200, 40), 100: (280, 40, 0)}
_SHOWN_TOGETHER, _KEPT_IN_MEMORY = 8, 64_000_000


class Report:
    """Give it to `predict`, `predict_many` or an observation as `report`, then `save` it.

    `notes` are your own words, which stand at its top.
    """

    def __init__(self, notes: str = "") -> None:
        self._notes = notes
        # Many go to a disk, so that memory stays flat. That file has no name for others to open.
        self._cards = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY, "w+", encoding="utf-8")  # noqa: SIM115
        weakref.finalize(self, self._cards.close)
        self._count, self._failures = 0, list[Failure]()
        self._first: dict[str, Any] = {}

    def __len__(self) -> int:
        """How many answers it holds."""
        return self._count

    def add_failure(self, failure: Failure) -> None:
        self._failures.append(failure)

    def preview_sides(self, is_together: bool) -> Callable[[int], int]:
        """For the files of the next call, by their position."""
        start = self._count
        if is_together:
            return lambda n: _detail(start)[0] // (1 + bool(n)) * (n < _SHOWN_TOGETHER)
        return lambda n: _detail(start + n)[0]

    def add(self, answer: Answer, observation: Observation, judged: Judgement) -> None:
        values = view_of(answer, observation, judged, self._count)
        if not self._count:
            self._first = values | {"prior": maps.prior_path(judged.knowledge)}
        self._cards.write(page.render("card.html", **values, number=self._count))
        self._count += 1

    def save(self, path: str | os.PathLike[str]) -> None:
        if not self._count:
            raise PhotoError(f"No photo could be read, so {os.fspath(path)} was not written.")
        page.save(Path(path), self.pieces())

    def pieces(self) -> Iterator[str]:
        """The page's text."""
        self._cards.seek(0)
        is_single = self._count == 1
        return page.whole(
            "single.html" if is_single else "gallery.html",
            ["map", "single" if is_single else "gallery"],
            **self._first,
            count=self._count,
            cards=map(Markup, self._cards),
            failures=self._failures,
            notes=self._notes.strip().splitlines(),
        )


def view_of(
    answer: Answer, observation: Observation, judged: Judgement, position: int = 0
) -> dict[str, Any]:
    """What the macros of answer.html read, for the photo at this position in a report."""
    (side, dots, towns), files = _detail(position), observation.photo.files
    previews = [file.preview for file in files if file.preview][:_SHOWN_TOGETHER]
    first = Image.open(io.BytesIO(previews[0])) if previews else None
    return {
        "answer": answer,
        "claims": answer.claims if isinstance(answer, Verification) else [],
        "sources": [{"name": PurePath(f.name).name, "sha256": f.sha256} for f in files],
        "images": [inline(one, side) for one in previews],
        "aspect": round(first.width / first.height, 3) if first else 1,
        "drawn": maps.drawn(answer, judged.belief, dots, towns),
    }


def inline(jpeg: bytes, side: int = _DETAIL[0][0]) -> Markup:
    """As an address that holds the picture, no larger than this."""
    if max((picture := Image.open(io.BytesIO(jpeg))).size) > side:
        picture.thumbnail((side, side))
        picture.save(smaller := io.BytesIO(), "JPEG", quality=82)
        jpeg = smaller.getvalue()
    return Markup(f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}")


def _detail(position: int) -> tuple[int, int, int]:
    return _DETAIL[max(start for start in _DETAIL if start <= position)]
