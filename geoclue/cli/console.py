"""Results to stdout or a file; progress and messages to stderr."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from geoclue.progress import Advance, Listener
from geoclue.reports.layout import plain

if TYPE_CHECKING:
    from rich.progress import Progress

_LOGGED_EVERY_SECONDS = 30


class Console(Listener):
    """Bars on a terminal; in a log, an occasional line for work that takes long."""

    # Shared, because results and messages must clear whatever bars are on the screen.
    bars: Progress | None = None

    def notice(self, message: str) -> None:
        say(plain(message))

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        if total is not None and total <= 1:
            yield lambda amount: None
        elif sys.stderr.isatty():
            with self._bar(plain(description), total) as advance:
                yield advance
        else:
            yield _log_lines(plain(description), total)

    @contextmanager
    def _bar(self, description: str, total: float | None) -> Iterator[Advance]:
        bars = Console.bars = Console.bars or _new_bars()
        number = bars.add_task(description, total=total)
        bars.start()
        try:
            yield lambda amount: bars.advance(number, amount)
        finally:
            bars.remove_task(number)
            if not bars.tasks:
                bars.stop()


def _new_bars() -> Progress:
    from rich import console, progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )


def _log_lines(description: str, total: float | None) -> Advance:
    done, last = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, last
        done += amount
        if total and done < total and time.monotonic() - last > _LOGGED_EVERY_SECONDS:
            last = time.monotonic()
            say(f"{description}: {done / total:.0%}")

    return advance


def _echo(text: str, err: bool) -> None:
    bars = Console.bars if Console.bars and Console.bars.tasks else None
    bars = bars if err or sys.stdout.isatty() else None
    if bars:
        bars.stop()
    typer.echo(text, nl=False, err=err, color=False if os.environ.get("NO_COLOR") else None)
    if bars:
        bars.start()


def speaks() -> bool:
    """Under torchrun, one process speaks for all."""
    return "WORLD_SIZE" not in os.environ or os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    _echo(f"{message}\n", err=True)


def complain(message: str) -> None:
    say(f"{typer.style('Error:', fg='red')} {plain(message)}")


def write(pieces: Iterable[str], output: Path | None = None) -> None:
    """An existing `output` is replaced only once every piece is written."""
    if output is None:
        for piece in pieces:
            _echo(piece, err=False)
        return
    from geoclue.storage import replacing

    with replacing(output, is_result=True) as draft, draft.open("w", encoding="utf-8") as file:
        for piece in pieces:
            typer.echo(piece, file, nl=False, color=False)
