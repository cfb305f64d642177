"""`geoclue data cut|stats`."""

from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

import geoclue
from geoclue.cli import console, options, outputs
from geoclue.reports.layout import plain

app = typer.Typer(
    no_args_is_help=True,
    help="Prepare and describe data sets.\n\n\b\nExample:\n  geoclue data stats my-photos",
)


@app.command(cls=options.Command)
def cut(
    panoramas: Annotated[Path, typer.Argument(help="A panorama, a folder of them, or a data set.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="By default NAME-views, here.")
    ] = None,
    width: Annotated[int, typer.Option(min=64, max=4096, help="Of a view, in pixels.")] = 1024,
) -> None:
    """Cut panoramas into the G³ paper's four views, keeping their labels.

    \b
    Example:
      geoclue data cut panoramas --out views
    """
    from geoclue.training.cutting import cut_panoramas

    out = out or Path(f"{panoramas.resolve().stem}-views")
    done = failed = 0
    for result in cut_panoramas(panoramas, out, width):
        if isinstance(result, geoclue.Failure):
            console.complain(f"{result.file}: {result.error}")
            failed += 1
        else:
            done += 1
    console.write([f"Wrote {4 * done:,} views of {done:,} panoramas to {plain(str(out))}\n"])
    if failed:
        raise typer.Exit(1)


@app.command(cls=options.Command)
def stats(
    dataset: options.Dataset = Path(),
    split: options.Split = None,
    clues: options.Clues = None,
    segmenter: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="A segmentation model, to count what scenes contain."),
    ] = None,
    form: options.TableOrJson = "table",
    report: options.Report = None,
) -> None:
    """Count photos and clues by country; --report adds a map.

    \b
    Example:
      geoclue data stats my-photos --report map.html
    """
    from geoclue.reports import datasets, formats
    from geoclue.training.statistics import describe_dataset

    read = geoclue.read_dataset(dataset, split)
    inputs = chain(read.files, outputs.named_by([*(clues or ()), segmenter]))
    outputs.require_writable(inputs, report=report)
    found = describe_dataset(read, clues or ["guide"], segmenter)
    for failure in found.unusable:
        console.say(plain(f"Cannot be used: {failure.file}: {failure.error}"))
    if form == "json":
        record = {name: value for name, value in asdict(found).items() if name != "positions"}
        console.write([formats.to_json(record, indent=1), "\n"])
    else:
        console.write([datasets.describe(found)])
    if report:
        datasets.save_page(found, report)
