"""The one path from photo files to beliefs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from geoclue import DEFAULT_ENCODER, registry
from geoclue.arrays import Floats
from geoclue.atlas.places import Atlas, load_atlas
from geoclue.clues.books import ClueBook, open_book
from geoclue.clues.importing import NO_CLUES, identity_of
from geoclue.encoding.devices import Device, Towers, require_device
from geoclue.encoding.photos import WHOLE, embed_with_each
from geoclue.encoding.texts import embed_texts
from geoclue.errors import DataError, Failure, UsageError
from geoclue.locating import calibration
from geoclue.locating.calibration import Calibration
from geoclue.locating.evidence import EvidenceReader, Scales
from geoclue.locating.knowledge import Knowledge
from geoclue.locating.name_vectors import NameVectors
from geoclue.locating.priors import PriorContext, read_statement
from geoclue.locating.streets import StreetHead
from geoclue.locating.together import Seen, by_spot
from geoclue.locating.trained import ModelReader
from geoclue.locating.weighed import Weighed
from geoclue.locating.weighing import Weigher
from geoclue.photos.views import Framing
from geoclue.threads import ahead, in_timely_batches, one_blas_thread

if TYPE_CHECKING:
    from geoclue.models.opening import OpenModel

DEFAULT_CLUES = ("guide",)
PathLike = str | os.PathLike[str]


class Engine:
    """Holds the encoder, atlas, model and calibration, each loaded when it is first needed.

    Evaluation, calibration and reports use it too. Only its constructor is part of the stable API.
    """

    def __init__(
        self,
        encoder: str | None = None,
        *,
        model: PathLike | None = None,
        clues: Sequence[str] | None = None,
        places: PathLike | None = None,
        calibration: PathLike | None = None,
        device: Device = "auto",
        cache: bool = True,
    ) -> None:
        require_device(device)
        self._encoder_name, self._model_name, self._places = encoder, model, places
        self._asked = None if calibration is None else os.fspath(calibration)
        self._device, self._cache = device, cache
        self._clues = None if clues is None else list(dict.fromkeys(_several(clues)))
        self._books: dict[str, ClueBook] = {}

    def understand(self, given: Sequence[str] = (), exclude: Sequence[str] = ()) -> Knowledge:
        """Read and combine priors. Raises `PriorError` before any photo is touched."""
        context = PriorContext(self.atlas, self._likeness_to)
        statements = [read_statement(text, context) for text in _several(given)]
        statements += [read_statement(text, context, excluded=True) for text in _several(exclude)]
        return Knowledge(self.atlas, statements)

    def embed(self, files: Sequence[str], framing: Framing = WHOLE) -> Iterator[Seen | Failure]:
        towers = [self.towers, *(self.trained.towers if self.trained else [])]
        return embed_with_each(towers, files, self._cache, framing)

    def weigh(
        self,
        spots: Sequence[Sequence[str]],
        knowledge: Sequence[Knowledge],
        framing: Framing = WHOLE,
        together: bool = False,
    ) -> Iterator[Weighed | Failure]:
        """The belief for each spot's files, given the knowledge at the same position.

        A `Failure` for each file that cannot be read comes before its spot's belief.
        """
        embedded = self.embed([file for spot in spots for file in spot], framing)
        with ThreadPoolExecutor(1) as aside:
            # Shipped vectors load while the first photo is decoded. Without any, this could load
            # torch, which the first photo may be doing too.
            loading = aside.submit(lambda: self.weigher) if self.towers.encoder.shipped else None
            seen = by_spot(embedded, [len(spot) for spot in spots], together)
            pairs = ((one, knowledge[number]) for number, one in seen)
            yield from self.weigh_seen(pairs, len(spots) > 1, loading)

    def weigh_seen(
        self,
        pairs: Iterable[tuple[Seen | Failure, Knowledge]],
        are_many: bool = True,
        loading: Future[Weigher] | None = None,
    ) -> Iterator[Weighed | Failure]:
        def weigh(batch: list[tuple[Seen | Failure, Knowledge]]) -> list[Weighed | Failure]:
            read = [(seen, known) for seen, known in batch if not isinstance(seen, Failure)]
            found = iter(
                (loading.result() if loading else self.weigher).weigh(read) if read else ()
            )
            return [seen if isinstance(seen, Failure) else next(found) for seen, _ in batch]

        # Without shipped vectors, weighing may load a model, which only one thread at a time can.
        each = ahead if are_many and self.names and self.names.covers_atlas else map
        with one_blas_thread(are_many):
            for results in each(weigh, in_timely_batches(pairs)):
                yield from results

    def use(self, fitted: Calibration) -> None:
        """Weigh evidence by this calibration from now on."""
        self.calibration = fitted
        vars(self).pop("weigher", None)

    def book(self, source: str) -> ClueBook:
        source = identity_of(source)
        if source not in self._books:
            self._books[source] = open_book(source, self.towers)
        return self._books[source]

    @property
    def clue_sources(self) -> list[str]:
        default = DEFAULT_CLUES if self.towers.encoder.text else ()
        chosen = default if self._clues is None else self._clues
        return list(dict.fromkeys(identity_of(name) for name in chosen if name != NO_CLUES))

    @cached_property
    def atlas(self) -> Atlas:
        if self._places is None:
            return load_atlas()
        from geoclue.atlas.user_places import read_places

        return read_places(Path(self._places))

    @cached_property
    def trained(self) -> "OpenModel | None":
        if self._model_name is None:
            return None
        from geoclue.models.opening import open_model

        return open_model(os.fspath(self._model_name), self._device)

    @cached_property
    def towers(self) -> Towers:
        if self.trained and self._encoder_name is None:
            return max(self.trained.towers, key=lambda towers: towers.encoder.text is not None)
        name = self._encoder_name or DEFAULT_ENCODER
        return Towers(registry.load_encoder(name, needs_text=not self.trained), self._device)

    @cached_property
    def names(self) -> NameVectors | None:
        return NameVectors(self.towers, self.atlas) if self.towers.encoder.text else None

    @cached_property
    def street_head(self) -> StreetHead | None:
        return StreetHead.of(self.towers.encoder, self.atlas)

    @property
    def places_name(self) -> str | None:
        return None if self._places is None else Path(self._places).name

    @property
    def setup(self) -> str:
        """What a calibration must have been fitted for."""
        revision = self.trained.revision if self.trained else None
        return calibration.setup_of(self.towers.encoder, self.atlas, revision)

    @cached_property
    def calibration(self) -> Calibration:
        revision = self.trained.revision if self.trained else None
        return calibration.choose(self.towers.encoder, self.atlas, revision, self._asked)

    @cached_property
    def weigher(self) -> Weigher:
        """The fitted clues are evidence whichever are shown, so `clues` never changes an answer."""
        fitted = self.calibration
        counted = [
            s for s, revision in fitted.clue_sources.items() if self._revision_of(s) == revision
        ]
        books = [self.book(source) for source in counted]
        renamed = {f"clues: {s}": self.book(s).evidence_name for s in counted}
        weights = {
            s: {renamed.get(n, n): w for n, w in own.items()} for s, own in fitted.weights.items()
        }
        fitted = replace(fitted, weights=weights)
        reader = EvidenceReader(self.atlas, self.names, books, fitted.typical_photo)
        trained = (
            None
            if not self.trained
            else ModelReader(
                self.trained.model,
                self.atlas,
                fitted,
                is_own=fitted.setup == self.setup,
                is_alone=self.names is None,
            )
        )
        head = self.street_head if fitted.uses_street_head else None
        return Weigher(reader, Scales(fitted, reader.background), fitted, head, trained)

    def _revision_of(self, source: str) -> str | None:
        try:
            return self.book(source).revision
        except (UsageError, DataError):  # Removed since the fit; answers say "not calibrated".
            return None

    def _likeness_to(self, text: str) -> Floats:
        vector = embed_texts(self.towers, [text])
        assert self.names is not None  # Or embedding the text would have been refused.
        return self.names.likeness_to_text(vector)


def _several(texts: Sequence[str]) -> Sequence[str]:
    """A bare string is a sequence too, of letters that nobody means."""
    return [texts] if isinstance(texts, str) else texts
