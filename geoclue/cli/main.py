"""The `geoclue` command: its subcommands, and how errors become exit codes."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from geoclue import __version__, progress
from geoclue.cli import calibrate, clues, config, console, evaluate, listings, predict, verify
from geoclue.errors import GeoclueError, UsageError

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,  # Plain help starts in half the time.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(predict.predict)
app.command()(verify.verify)
app.command("eval")(evaluate.evaluate)
app.command()(calibrate.calibrate)
app.add_typer(clues.app, name="clues")
app.command()(listings.plugins)
app.command()(listings.models)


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


def main() -> None:
    # Start-up makes objects that all stay alive, so searching them for garbage is wasted time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # numpy's own threads would spin on the cores that inference needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe on Windows would get a legacy code page.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with progress.listening(console.Console()):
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
