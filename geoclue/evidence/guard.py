"""Keeps a source's failure to itself: it costs that source's evidence, and gets a warning."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from geoclue.answers.answer import Writing
from geoclue.arrays import read_only
from geoclue.atlas.places import Atlas
from geoclue.encoding.loading import first_line
from geoclue.errors import PluginError
from geoclue.evidence.contract import Adjustment, Evidence, Found, Shift, SoFar, Source
from geoclue.photos.photo import Photo

_NEVER = -30.0  # Only the user's priors can rule a place out.


@contextmanager
def noting(name: str, failures: dict[str, str], unless: Any = ()) -> Iterator[None]:
    try:
        yield
    except unless:
        raise
    except (Exception, SystemExit) as error:  # A stranger's code can fail in any way.
        failures[name] = first_line(error)


def listed(found: Found) -> list[Evidence | Adjustment]:
    return [found] if isinstance(found, Evidence | Adjustment) else list(found or ())


class Checked(Source):
    """A source whose evidence is checked before it can reach a sum."""

    def __init__(self, source: Source, atlas: Atlas) -> None:
        self._source, self._places, self.revision = source, len(atlas), str(source.revision)
        self._expected = [self._checked(one, views=0) for one in source.expects()]

    def expects(self) -> Sequence[Evidence]:
        return self._expected

    def read_many(self, photos: Sequence[Photo]) -> list[Found]:
        results: list[Found] = []
        for photo, found in zip(photos, self._source.read_many(photos), strict=True):
            items = listed(found)
            columns = [one.column for one in items if isinstance(one, Evidence)]
            if len(set(columns)) < len(columns):
                raise PluginError("each piece of its evidence needs a column of its own")
            results.append(
                [
                    replace(one, shift=self._checking(one.shift), order=int(one.order))
                    if isinstance(one, Adjustment)
                    else self._checked(one, len(photo.embeddings))
                    for one in items
                ]
            )
        return results

    def _checking(self, shift: Callable[[SoFar], Shift | None]) -> Callable[[SoFar], Shift | None]:
        def checked(so_far: SoFar) -> Shift | None:
            if (found := shift(so_far)) is None:
                return None
            before = found.background and self._checked(found.background, views=0)
            return replace(found, picture=self._checked(found.picture, views=0), background=before)

        return checked

    def _checked(self, item: Evidence, views: int) -> Evidence:
        if not isinstance(item, Evidence):
            raise PluginError(f"it gave a {type(item).__name__}, not Evidence")
        values = np.array(item.values, np.float32)  # A copy, which the source cannot change.
        values[np.isneginf(values)] = _NEVER
        by = item.by if item.by is None else np.asarray(item.by)
        if not (values.size and np.abs(values * item.weight).max() < 1e6):
            raise PluginError("its log-weights are not all numbers")
        fits = values.shape[-1:] == (self._places,)
        if by is not None:
            is_index = by.shape == (self._places,) and by.dtype.kind in "iu"
            fits = bool(is_index and values.ndim and 0 <= by.min() <= by.max() < values.shape[-1])
        if not fits or values.ndim > 1 + bool(views):
            raise PluginError("it did not give one log-weight for each place")
        if not all(isinstance(one, Writing) for one in item.writing):
            raise PluginError("its writing is not a list of Writing")
        named = str(item.note), str(item.column)
        return Evidence(read_only(values), by, *named, float(item.weight), tuple(item.writing))
