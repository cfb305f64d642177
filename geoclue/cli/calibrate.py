"""`geoclue calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

import geoclue
from geoclue.cli import console, options
from geoclue.reports.layout import wrapped


def calibrate(
    datasets: Annotated[list[Path], typer.Argument(help="Folders with labels.csv, or such files.")],
    split: options.Split = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write it here, and leave later runs as they are."),
    ] = None,
    encoder: options.Encoder = geoclue.DEFAULT_ENCODER,
    clues: options.Clues = None,
    places: options.Places = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Fit the weights, temperature and radius on labelled photos.

    Later runs with the same encoder and places use the result, and count the clues it was fitted
    with as evidence. Rows of the split named test are
    left out, unless --split asks for them.

    \b
    Example:
      geoclue calibrate my-photos --split val
    """
    read = [geoclue.read_dataset(dataset, split) for dataset in datasets]
    locator = geoclue.Locator(
        encoder, clues=clues, places=places, device=device, cache=not no_cache
    )
    fitted = geoclue.calibrate(locator, read if split else [d.without_test() for d in read])
    path = fitted.save(out)
    summary = (
        f"Fitted on {sum(fitted.fitted_on.values()):,} photos: temperature {fitted.temperature}, "
        f"and a radius that holds {fitted.radius_share:.0%} of the belief. Saved as {path}"
    )
    undo = "" if out else "; later runs use it until you remove that file."
    console.write([wrapped(summary + undo), "\n"])
