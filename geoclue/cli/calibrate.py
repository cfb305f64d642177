"""`geoclue calibrate`."""

import shlex
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

import geoclue
from geoclue.cli import console, options, outputs
from geoclue.cli.options import ModelOptions, grouped
from geoclue.reports.layout import wrapped


@grouped
def calibrate(
    datasets: Annotated[
        list[Path], typer.Argument(metavar="DATASET...", help=options.DATASET_HELP)
    ],
    split: options.Split = None,
    name: Annotated[
        str | None, typer.Option(help="For --calibration; by default the data set's.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write it here, and do not store it by name."),
    ] = None,
    *,
    model: ModelOptions,
) -> None:
    """Fit the weights, temperature and radius on labelled photos.

    The result learns where your photos are taken, so later runs use it when you give --calibration.
    The clues that it was fitted with then count as evidence. The test split is left out, unless
    --split asks for it.

    \b
    Example:
      geoclue calibrate my-photos --split val --name mine
    """
    read = [geoclue.read_dataset(dataset, split) for dataset in datasets]
    outputs.require_writable(chain(model.inputs(), *(one.files for one in read)), out=out)
    chosen = read if split else [one.without_test() for one in read]
    fitted = geoclue.calibrate(model.locator(), chosen, name)
    path = fitted.save(out)
    lines = [
        f"Fitted on {sum(fitted.fitted_on.values()):,} photos, and saved as {path}",
        f"For photos like these, add --calibration {shlex.quote(str(out or fitted.name))}",
    ]
    if fitted.general and not out:
        lines.append("Without that, later runs take from it only how much to doubt their answers.")
    console.write([f"{wrapped(line)}\n" for line in lines])
