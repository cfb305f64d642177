"""Reads a clue source through the pipeline, and adds its clues to the user's library."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from geoclue import progress, registry
from geoclue.clues import library
from geoclue.clues.clue import Clue, ClueSet
from geoclue.errors import DataError, Failure, GeoclueError, PluginError, UsageError
from geoclue.hookspecs import ClueRequest, ClueSourceSpec

NO_CLUES = "none"
FILE_SOURCE = "guidebook"
CHATTER_LIMIT = 2000


@dataclass(frozen=True)
class ImportReport:
    name: str
    added: int
    total: int
    skipped: dict[str, int]
    """What gave no new clue, by reason."""
    reached_limit: bool


def import_clues(
    source: str,
    *,
    name: str | None = None,
    options: Mapping[str, str] | None = None,
    limit: int | None = None,
    entity_model: str | None = None,
) -> ImportReport:
    """Add SOURCE[:LOCATION], or a file, to the set `name`. A failure changes nothing stored."""
    from filelock import FileLock

    spec, request = _parse(source, options or {})
    name = (name or spec.name).lower()
    if name in (NO_CLUES, *_built_in()):
        raise UsageError(
            f"{name} is built in and needs no import; to copy it, give another --name."
        )
    path = library.path_of(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        earlier = library.load(name) if path.exists() else ClueSet(name, [])
        added, reached_limit = _read(spec, request, earlier.clues, limit, entity_model)
        if added:
            model_written = earlier.model_written or spec.model_written
            library.save(ClueSet(name, earlier.clues + added, model_written))
    skipped = dict(request.skipped.most_common())
    return ImportReport(name, len(added), len(earlier.clues) + len(added), skipped, reached_limit)


def open_clues(source: str) -> ClueSet:
    """An imported set by its name; or else SOURCE[:LOCATION] or a file, read afresh."""
    if library.has(source):
        return library.load(source)
    spec, request = _parse(source, {})
    name = Path(request.location).name if request.location else ""
    name = name if spec.name == FILE_SOURCE else f"{spec.name}:{name}".rstrip(":")
    return ClueSet(name or spec.name, _read(spec, request)[0], spec.model_written)


def identity_of(source: str) -> str:
    """One spelling for each source, which holds in any working folder."""
    if library.has(source):
        return source.lower()
    spec, request = _parse(source, {})
    path = Path(request.location or "").expanduser()
    return f"{spec.name}:{path.resolve()}" if request.location and path.exists() else source


def open_available() -> Iterator[ClueSet | Failure]:
    """Every set that can be opened by name alone. A damaged one costs only itself."""
    for name in (*_built_in(), *library.names()):
        try:
            yield open_clues(name)
        except GeoclueError as error:
            yield Failure(name, str(error))


def _built_in() -> list[str]:
    return [name for name, spec in registry.installed().clue_sources.specs.items() if spec.revision]


def _parse(source: str, options: Mapping[str, str]) -> tuple[ClueSourceSpec, ClueRequest]:
    shelf = registry.installed().clue_sources
    name, _, location = source.partition(":")
    if name not in shelf.specs and (Path(source).suffix or Path(source).exists()):
        name, location = FILE_SOURCE, source
    spec = shelf.get(name)
    if unknown := set(options) - set(spec.options):
        takes = ", ".join(spec.options) or "none"
        raise UsageError(f"The source {name} has no option {min(unknown)!r}. It takes: {takes}.")
    return spec, ClueRequest(location or None, options)


def _read(
    spec: ClueSourceSpec,
    request: ClueRequest,
    known: Iterable[Clue] = (),
    limit: int | None = None,
    entity_model: str | None = None,
) -> tuple[list[Clue], bool]:
    """The new clues, and whether the limit stopped the reading."""
    from geoclue.clues import entities, tagging

    limit = limit or (CHATTER_LIMIT if spec.is_chatter else None)
    has_place = entities.place_filter(entity_model) if entity_model else None
    tagger = tagging.Tagger(request.skipped, spec.is_chatter, has_place)
    what = request.location or spec.name
    try:
        with progress.task(f"Reading {what}"):
            # Clues imported before count towards the limit, or each import would add as many again.
            found = list(islice(tagger.tag(spec.read(request)), limit))
    except GeoclueError, OSError:
        raise
    except Exception as error:  # A plugin's reader can fail in any way.
        raise PluginError(f"The source {spec.name} failed on {what}: {error!r}") from error
    if not found:
        raise DataError(f"{what} holds no clues{_reasons(request.skipped)}.")
    before = set(map(tagging.gist, known))
    added = [clue for clue in found if tagging.gist(clue) not in before]
    if len(added) < len(found):
        request.skipped["imported before"] = len(found) - len(added)
    return added, len(found) == limit


def _reasons(skipped: Counter[str]) -> str:
    listed = ", ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common())
    return f" ({listed})" if listed else ": it has no text"
