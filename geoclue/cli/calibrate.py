"""`geoclue calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

import geoclue
from geoclue.cli import console, options
from geoclue.cli.options import ModelOptions, grouped
from geoclue.reports.layout import wrapped


@grouped
def calibrate(
    datasets: Annotated[
        list[Path], typer.Argument(metavar="DATASET...", help=options.DATASET_HELP)
    ],
    split: options.Split = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write it here, and leave later runs as they are."),
    ] = None,
    *,
    model: ModelOptions,
) -> None:
    """Fit the weights, temperature and radius on labelled photos.

    Later runs with the same encoder, model and places use the result, and count the clues it was
    fitted with as evidence. The test split is left out, unless --split asks for it.

    \b
    Example:
      geoclue calibrate my-photos --split val
    """
    console.require_writable(out=out)
    read = [geoclue.read_dataset(dataset, split) for dataset in datasets]
    locator = model.locator()
    fitted = geoclue.calibrate(locator, read if split else [d.without_test() for d in read])
    path = fitted.save(out)
    summary = f"Fitted on {sum(fitted.fitted_on.values()):,} photos, and saved as {path}"
    undo = "" if out else "; later runs use it until you remove that file."
    console.write([wrapped(summary + undo), "\n"])
