"""`geoclue eval`."""

from itertools import chain
from typing import Annotated, Literal

import typer

import geoclue
from geoclue.cli import console, options, outputs
from geoclue.cli.options import ModelOptions, grouped


@grouped
def evaluate(
    dataset: options.Dataset,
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
    together: Annotated[
        bool, typer.Option("--together", help="Judge the photos of each spot as one.")
    ] = False,
    thorough: options.Thorough = False,
    form: options.TableOrJson = "table",
    report: options.Report = None,
    *,
    model: ModelOptions,
) -> None:
    """Measure accuracy on labelled photos.

    \b
    Example:
      geoclue eval im2gps3k --split test --report accuracy.html
    """
    from geoclue.reports import figures, formats

    read = geoclue.read_dataset(dataset, split)
    outputs.require_writable(chain(read.files, model.inputs()), report=report)
    evaluation = geoclue.evaluate(
        model.locator(), read, method, simulate, together=together, thorough=thorough
    )
    for failure in evaluation.failures:
        console.complain(f"{failure.file}: {failure.error}")
    if form == "json":
        console.write([formats.to_json(evaluation.to_record(), indent=1), "\n"])
    else:
        console.write([figures.describe(evaluation)])
    if report:
        figures.save_page(evaluation, report)
    if evaluation.failures:
        raise typer.Exit(1)
