"""`geoclue cache`."""

from typing import Annotated, Literal

import typer

from geoclue.cli import console
from geoclue.reports.layout import columns, wrapped

Part = Literal["photos", "texts", "compiled", "other"]


def cache(
    action: Annotated[Literal["show", "clear"], typer.Argument(help="What to do.")] = "show",
    part: Annotated[Part | None, typer.Argument(help="By default, every part.")] = None,
) -> None:
    """Show or clear what is stored to save time.

    Imported clues, calibrations, trained models and downloads are never touched.

    \b
    Examples:
      geoclue cache
      geoclue cache clear photos
    """
    from geoclue import caches, storage

    parts = [one for one in caches.PARTS if part in (None, one.name)]
    if action == "clear":
        console.write([f"Cleared {sum(one.clear() for one in parts) / 1e6:,.1f} MB.\n"])
        return
    rows = [(one.name, f"{one.size() / 1e6:,.1f}".rjust(8), one.summary) for one in parts]
    where = f"These are in {storage.folder('cache')}, and `geoclue cache clear` removes them."
    console.write([columns([("Part", "MB".rjust(8), ""), *rows]), "\n\n", wrapped(where), "\n"])
