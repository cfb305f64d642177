"""`geoclue serve`."""

from dataclasses import replace
from threading import Thread
from typing import Annotated

import typer

from geoclue.cli import console
from geoclue.cli.options import ModelOptions, grouped


@grouped
def serve(
    model: ModelOptions,
    photos: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PHOTO|FOLDER]...", help="To open at once.", show_default=False),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")
    ] = 0,
) -> None:
    """Open the workbench: a page on which you narrow a photo down on a map.

    \b
    Examples:
      geoclue serve
      geoclue serve holiday/
    """
    import webbrowser

    from geoclue.workbench.server import Workbench

    locator = replace(model, no_cache=True).locator()  # Nothing of a photo is left on the disk.
    workbench = Workbench(locator, photos or [], port, list(model.as_options()))
    workbench.load()
    console.write([workbench.address, "\n"])
    console.say("The workbench is open at that address, on this computer only. Ctrl-C stops it.")
    if not no_browser:
        Thread(target=webbrowser.open, args=[workbench.address_for_once], daemon=True).start()
    workbench.run()
