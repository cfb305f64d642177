"""The report on one photo or many: a page that holds everything it shows."""

import base64
import io
import os
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from markupsafe import Markup
from PIL import Image

from geoclue.answers.answer import Answer, Verification
from geoclue.errors import Failure, PhotoError
from geoclue.inference.combining import Judgement
from geoclue.observation import Observation
from geoclue.reports import maps, page, words

# From which photo on: its longer side, its dots of belief and its towns. A folder of thousands
# must still give a page that opens.
_DETAIL = {0: (1280, 500, 150), 1: (720, 200, 40), 100: (280, 40, 0)}
_SHOWN_TOGETHER = 8


class Report:
    """Give it to `predict`, `predict_many` or an observation as `report`, then `save` it."""

    def __init__(self) -> None:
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

    def preview_sides(self, is_together: bool) -> Callable[[int], int]:
        """For the files of the next call, by their position."""
        start = self._count
        if is_together:
            return lambda n: _detail(start)[0] // (1 + bool(n)) * (n < _SHOWN_TOGETHER)
        return lambda n: _detail(start + n)[0]

    def add(self, answer: Answer, observation: Observation, judged: Judgement) -> None:
        _, dots, towns = _detail(self._count)
        files = observation.photo.files
        previews = [file.preview for file in files if file.preview][:_SHOWN_TOGETHER]
        first = Image.open(io.BytesIO(previews[0])) if previews else None
        values = {
            "answer": answer,
            "verified": isinstance(answer, Verification),
            "sources": [{"name": PurePath(f.name).name, "sha256": f.sha256} for f in files],
            "images": [
                Markup(f"data:image/jpeg;base64,{base64.b64encode(one).decode()}")
                for one in previews
            ],
            "aspect": round(first.width / first.height, 3) if first else 1,
            "words": words,
            "drawn": {
                "pin": vars(answer.pin),
                "dots": maps.belief_dots(judged.belief, answer.pin, dots),
                "towns": maps.towns(answer.pin, towns) if towns else [],
                "own": words.rounded_position(answer.metadata),
            },
        }
        if not self._count:
            self._first = values | {"prior": maps.prior_path(judged.knowledge)}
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


def _detail(position: int) -> tuple[int, int, int]:
    return _DETAIL[max(start for start in _DETAIL if start <= position)]
