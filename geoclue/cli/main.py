"""The `geoclue` command: its subcommands, and how errors become exit codes."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from geoclue import __version__, progress
from geoclue.cli import (
    cache,
    calibrate,
    clues,
    config,
    console,
    data,
    evaluate,
    geotag,
    listings,
    predict,
    serve,
    train,
)
from geoclue.cli.options import Command
from geoclue.errors import GeoclueError, UsageError

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,  # Plain help starts in half the time.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=Command)(predict.predict)
app.command(cls=Command)(predict.verify)
app.command(cls=Command)(serve.serve)
app.command(cls=Command)(geotag.geotag)
app.command("eval", cls=Command)(evaluate.evaluate)
app.command(cls=Command)(calibrate.calibrate)
app.command(cls=Command)(train.train)
app.command(cls=Command)(train.ablate)
app.add_typer(clues.app, name="clues")
app.add_typer(data.app, name="data")
app.command(cls=Command)(listings.plugins)
app.command(cls=Command)(listings.models)
app.command(cls=Command)(cache.cache)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"geoclue {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Says where a photo was taken, how sure it is and why.

    \b
    Example:
      geoclue predict photo.jpg --prior Sweden
    """
    context.default_map = config.defaults_for(context.command)


def run_as_process() -> None:
    """`main`, with the shortcuts that only a process of our own may take."""
    # Start-up makes objects that all stay alive, so searching them for garbage is wasted time.
    gc.set_threshold(200_000)
    # numpy's own threads would spin on the cores that inference needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    succeeded = False

    @atexit.register  # Registered first, so it runs after every library's own handler.
    def skip_teardown() -> None:
        """Freeing each object in turn is a twentieth of a run, and a finished one has no need."""
        if succeeded:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)

    try:
        main()
    except SystemExit as ending:
        succeeded = not ending.code
        raise


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe on Windows would get a legacy code page.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    listener = console.Console() if console.speaks() else progress.Listener()
    try:
        with progress.listening(listener):
            app(prog_name="geoclue")
    except (GeoclueError, OSError) as error:
        if os.environ.get("GEOCLUE_TRACEBACK"):
            raise
        console.complain(_explain(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
