"""`geoclue predict`."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

import geoclue
from geoclue.cli import console, options

if TYPE_CHECKING:
    from geoclue import Answer, Failure


def predict(
    photos: options.Photos = None,
    prior: options.Priors = None,
    exclude: options.Exclude = None,
    top: options.Top = 5,
    form: options.Format = None,
    output: options.Output = None,
    encoder: options.Encoder = geoclue.DEFAULT_ENCODER,
    clues: options.Clues = None,
    places: options.Places = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Say where photos were taken.

    \b
    Examples:
      geoclue predict photo.jpg --prior Sweden
      geoclue predict holiday/ --format jsonl --output places.jsonl
    """
    locator = geoclue.Locator(
        encoder, clues=clues, places=places, device=device, cache=not no_cache
    )
    results = locator.predict_many(
        require_photos(photos), priors=prior or (), exclude=exclude or (), top=top
    )
    deliver(results, form, output)


def require_photos(photos: list[str] | None) -> list[str]:
    if not photos:
        call = shlex.join(["geoclue", *sys.argv[1:], "photo.jpg"])
        raise geoclue.UsageError(f"Name a photo or a folder, like this: {call}")
    return photos


def deliver(results: Iterable[Answer | Failure], form: str | None, output: Path | None) -> None:
    """Write results as they come. A failed photo gets a line on stderr, and exit code 1."""
    from geoclue.reports.formats import FORMATS

    failed = answered = False

    def watched() -> Iterator[Answer | Failure]:
        nonlocal failed, answered
        for result in results:
            if isinstance(result, geoclue.Failure):
                failed = True
                console.complain(f"{result.file}: {result.error}")
            else:
                answered = True
            yield result
        if output and output.is_file() and output.stat().st_size and not answered:
            raise geoclue.PhotoError(f"No photo could be read, so {output} was left as it is.")

    named = output.suffix[1:].lower() if output else ""
    console.write(FORMATS[form or (named if named in FORMATS else "table")](watched()), output)
    if failed:
        raise typer.Exit(1)
