"""`geoclue geotag`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import typer

import geoclue
from geoclue.cli import console, options
from geoclue.cli.options import ModelOptions, grouped
from geoclue.reports.layout import percent, plain

_LEVELS = {"town": "a town or sight, with a position", "region": "a region", "country": "a country"}


@dataclass
class Tagging:
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", show_default=False)]
    probability: Annotated[
        float,
        typer.Option(min=50, max=99.9, metavar="PERCENT", help="Write only what is this sure."),
    ] = 90
    naming: Annotated[
        Literal["digikam", "lightroom"],
        typer.Option(
            help="New sidecars are named photo.jpg.xmp for digikam, and photo.xmp for lightroom."
        ),
    ] = "digikam"
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan, and write nothing.")
    ] = False
    undo: Annotated[bool, typer.Option("--undo", help="Remove all that geoclue wrote there.")] = (
        False
    )
    prior: options.Priors = None
    exclude: options.Exclude = None


@grouped
def geotag(tagging: Tagging, model: ModelOptions) -> None:
    """Write where untagged photos were taken into XMP sidecars, for photo programs.

    It learns from the folder's tagged photos, and never changes a photo or replaces a position.

    \b
    Examples:
      geoclue geotag holiday/ --dry-run
      geoclue geotag holiday/ --undo
    """
    from geoclue.sharing import shared

    sources, failures = model.sources or [], list[str]()
    if not any(one.lower().startswith("album:") for one in sources):
        sources = [*sources, f"album:{tagging.folder}"]
    with shared(locator := replace(model, sources=sources).locator()) as leads:
        if leads:
            console.write(
                _undone(tagging, failures) if tagging.undo else _tagged(locator, tagging, failures)
            )
    if failures:
        raise typer.Exit(1)


def _tagged(locator: geoclue.Locator, tagging: Tagging, failures: list[str]) -> Iterator[str]:
    levels, reasons = Counter[str](), Counter[str]()
    for one in geoclue.geotag(
        locator,
        tagging.folder,
        least_probability=tagging.probability / 100,
        naming=tagging.naming,
        priors=tagging.prior or (),
        exclude=tagging.exclude or (),
        dry_run=tagging.dry_run,
    ):
        if one.level:
            levels[one.level] += 1
            yield plain(f"{one.file}: {one.place} ({percent(one.probability)})") + "\n"
        elif one.failed:
            failures.append(one.file)
            console.complain(f"{one.file}: {one.why_not}")
        else:
            reasons[one.why_not] += 1
    reasons["of an error, as above"] = len(failures)
    total = levels.total() + reasons.total()
    lines = [
        f"{'Would place' if tagging.dry_run else 'Placed'} {levels.total():,} of {total:,} photos."
    ]
    lines += [
        f"{levels[level]:>9,} in {words}" for level, words in _LEVELS.items() if levels[level]
    ]
    lines += [f"{count:>9,} not, because {why}" for why, count in (+reasons).most_common()]
    yield "\n" * bool(levels) + "\n".join(lines) + "\n"


def _undone(tagging: Tagging, failures: list[str]) -> Iterator[str]:
    count = 0
    for one in geoclue.undo_geotag(tagging.folder, tagging.dry_run):
        if isinstance(one, geoclue.Failure):
            failures.append(one.file)
            console.complain(f"{one.file}: {one.error}")
        else:
            count += 1
    verb = "Would remove" if tagging.dry_run else "Removed"
    yield f"{verb} geoclue's estimates from {count:,} sidecar{'s' * (count != 1)}.\n"
