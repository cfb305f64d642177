"""`geoclue eval`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import geoclue
from geoclue.cli import console, options


def evaluate(
    dataset: Annotated[Path, typer.Argument(help="A folder with labels.csv, or such a file.")],
    split: options.Split = None,
    method: Annotated[
        Literal["geoclue", "hierarchical"],
        typer.Option(help="hierarchical is the recipe of Pixels to Places: country, then city."),
    ] = "geoclue",
    simulate: Annotated[
        Literal["continent", "country", "terrain", "describe", "claims"] | None,
        typer.Option(
            help="A simulated user who knows this much of the truth; claims tests verify."
        ),
    ] = None,
    form: options.TableOrJson = "table",
    encoder: options.Encoder = geoclue.DEFAULT_ENCODER,
    clues: options.Clues = None,
    places: options.Places = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Measure accuracy on labelled photos.

    \b
    Example:
      geoclue eval im2gps3k --split test --simulate country
    """
    from geoclue.reports import figures, formats

    locator = geoclue.Locator(
        encoder, clues=clues, places=places, device=device, cache=not no_cache
    )
    evaluation = geoclue.evaluate(locator, geoclue.read_dataset(dataset, split), method, simulate)
    for failure in evaluation.failures:
        console.complain(f"{failure.file}: {failure.error}")
    if form == "json":
        console.write([formats.to_json(evaluation.to_record(), indent=1), "\n"])
    else:
        console.write([figures.describe(evaluation)])
    if evaluation.failures:
        raise typer.Exit(1)
