"""What a locator loads: each part once, when it is first needed."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from geoclue import registry
from geoclue.arrays import Floats
from geoclue.atlas.places import Atlas, load_atlas
from geoclue.calibration.stored import Calibration, setup_of
from geoclue.clues.books import ClueBook, open_book
from geoclue.clues.importing import NO_CLUES, identity_of
from geoclue.encoding.devices import Device, Embedder
from geoclue.encoding.texts import embed_texts
from geoclue.errors import DataError, UsageError
from geoclue.evidence.name_vectors import NameVectors
from geoclue.reading import Reading, read_photos
from geoclue.threads import once

if TYPE_CHECKING:
    from geoclue.models.opening import OpenModel

DEFAULT_CLUES = ("guide",)
PathLike = str | os.PathLike[str]


class Resources:
    def __init__(
        self,
        encoder: str | None,
        model: PathLike | None,
        clues: Sequence[str] | None,
        places: PathLike | None,
        device: Device,
    ) -> None:
        self._encoder, self._model, self._clues, self._device = encoder, model, clues, device
        self.places = None if places is None else Path(places)
        self._books: dict[str, ClueBook] = {}
        self.read_photos: Reading = read_photos
        """Another may divide the files among processes."""

    @once
    def atlas(self) -> Atlas:
        if self.places is None:
            return load_atlas()
        from geoclue.atlas.user_places import read_places

        return read_places(self.places)

    @once
    def trained(self) -> OpenModel | None:
        if self._model is None:
            return None
        from geoclue.models.opening import open_model

        return open_model(os.fspath(self._model), self._device)

    @once
    def embedder(self) -> Embedder:
        if self.trained and self._encoder is None:
            return max(self.trained.embedders, key=lambda one: one.encoder.text is not None)
        name = self._encoder or registry.default_encoder()
        return Embedder(registry.load_encoder(name, needs_text=not self.trained), self._device)

    @property
    def embedders(self) -> list[Embedder]:
        return [self.embedder, *(self.trained.embedders if self.trained else [])]

    @once
    def name_vectors(self) -> NameVectors | None:
        return NameVectors(self.embedder, self.atlas) if self.embedder.encoder.text else None

    @once
    def setup(self) -> str:
        """What a calibration must have been fitted for."""
        return setup_of(self.embedder.encoder, self.atlas, self.model_revision)

    @property
    def model_revision(self) -> str | None:
        return self.trained.revision if self.trained else None

    @property
    def clue_sources(self) -> list[str]:
        default = DEFAULT_CLUES if self.embedder.encoder.text else ()
        chosen = default if self._clues is None else self._clues
        return list(dict.fromkeys(identity_of(name) for name in chosen if name != NO_CLUES))

    @once
    def shown_books(self) -> list[ClueBook] | None:
        """None for a trained model that explains itself, unless other clues are named."""
        if self._clues is None and self.trained and self.trained.model.clues.clues:
            return None
        return [self.book(source) for source in self.clue_sources]

    def counted_books(self, calibration: Calibration) -> dict[str, ClueBook]:
        """Those that it was fitted with, less any that were edited or removed since."""
        books: dict[str, ClueBook] = {}
        for source, revision in calibration.clue_sources.items():
            with suppress(UsageError, DataError):
                books |= {source: book} if (book := self.book(source)).revision == revision else {}
        return books

    def book(self, source: str) -> ClueBook:
        if (source := identity_of(source)) not in self._books:
            self._books.setdefault(source, open_book(source, self.embedder))
        return self._books[source]

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        return embed_texts(self.embedder, texts)

    def likeness_to(self, text: str) -> Floats:
        vector = self.embed_texts([text])
        assert self.name_vectors is not None  # Or embedding the text would have been refused.
        return self.name_vectors.likeness_to_text(vector)
