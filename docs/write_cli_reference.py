"""Writes cli.md from the commands' own help. `make docs` runs it, and a test keeps it current."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from geoclue.cli.main import app

PATH = Path(__file__).with_name("cli.md")


def contexts(command: Any, name: str, parent: Any = None) -> Iterator[Any]:
    settings = {"terminal_width": 96, **command.context_settings}
    yield (context := typer.Context(command, parent, name, **settings))
    for own_name, own in getattr(command, "commands", {}).items():
        yield from contexts(own, own_name, context)


def helps() -> dict[str, str]:
    found = contexts(typer.main.get_command(app), "geoclue")
    return {context.command_path: context.get_help() for context in found}


def reference() -> str:
    sections = (f"## {name}\n\n```help\n{text}\n```\n" for name, text in helps().items())
    return "\n".join(["# Commands\n\nGenerated from `--help` by `make docs`.\n", *sections])


if __name__ == "__main__":
    PATH.write_text(reference(), "utf-8")
