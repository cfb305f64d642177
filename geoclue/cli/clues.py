"""`geoclue clues import|list|search|compare|things|remove`."""

from itertools import groupby
from typing import Annotated

import typer

import geoclue
from geoclue.cli import console, options
from geoclue.reports.layout import columns, heading, plain, wrapped

app = typer.Typer(
    no_args_is_help=True,
    help="Import and browse the clues that explain answers.\n\n\b\nExample:\n  geoclue clues list",
)


@app.command("import", cls=options.Command)
def import_(
    source: Annotated[
        str,
        typer.Argument(metavar="SOURCE[:FILE]|FILE", help="`geoclue plugins` lists the sources."),
    ],
    file: Annotated[
        str | None, typer.Argument(help="The file, if not given after a colon.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The set to add to; by default the source's name.")
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="For the source, such as subreddit=geoguessr."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many clues; 2,000 for Reddit.")
    ] = None,
    ner: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Keep only sentences where this model finds a place."),
    ] = None,
    encoder: options.Encoder = None,
    device: options.Device = "auto",
) -> None:
    """Read a guide or Reddit file, keep its clues and embed them.

    \b
    Examples:
      geoclue clues import notes.md --name mine
      geoclue clues import reddit comments.zst --option subreddit=geoguessr
    """
    pairs = [text.partition("=") for text in option or []]
    if not all(equals for _, equals, _ in pairs):
        raise geoclue.UsageError("Write each --option as NAME=VALUE.")
    locator = geoclue.Locator(encoder, device=device)
    report = geoclue.import_clues(
        f"{source}:{file}" if file else source,
        name=name,
        options={key: value for key, _, value in pairs},
        limit=limit,
        entity_model=ner,
    )
    lines = [f"Kept {report.added:,} new clues; {report.name} now has {report.total:,}."]
    lines += [f"{count:>9,} left out: {reason}" for reason, count in report.skipped.items()]
    if report.reached_limit:
        lines.append("Stopped at the limit, so the rest was not read; --limit raises it.")
    console.write(["\n".join([*lines, f"Use them with --clues {report.name}", ""])])
    locator.resources.book(report.name).embed_all()


@app.command("list")
def list_() -> None:
    """Show the built-in and the imported clue sets.

    \b
    Example:
      geoclue clues list
    """
    from geoclue.clues.importing import open_available

    rows = [("Name", "Clues", "Countries")]
    for clue_set in open_available():
        if isinstance(clue_set, geoclue.Failure):
            console.say(plain(clue_set.error))
            rows.append((clue_set.file, "unreadable", ""))
            continue
        countries = {code for clue in clue_set.clues for code in clue.countries}
        rows.append((clue_set.label, f"{len(clue_set.clues):,}", str(len(countries))))
    console.write([columns(rows), "\n"])


@app.command(cls=options.Command)
def search(
    words: Annotated[list[str], typer.Argument(help="Words, a cue type or a country.")],
    clues: Annotated[
        list[str] | None, typer.Option("--clues", metavar="SOURCE", help="By default, every set.")
    ] = None,
) -> None:
    """Find the clues that match all the words.

    \b
    Example:
      geoclue clues search Sweden road
    """
    from geoclue.clues.searching import search_clues

    found = list(search_clues(" ".join(words), clues))
    if not found:
        console.say("No clue matches.")
    for clue_set, clue in found:
        about = f"{', '.join(clue.countries)}; {clue.cue}; {clue_set.label}; {clue.origin}"
        console.write([wrapped(clue.text, "- "), "\n", wrapped(about, "  ", "bright_black"), "\n"])


@app.command(cls=options.Command)
def compare(
    one: Annotated[str, typer.Argument(metavar="COUNTRY")],
    other: Annotated[str, typer.Argument(metavar="OTHER")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many for each.")] = 10,
) -> None:
    """List how to tell two countries apart, the most telling first.

    \b
    Example:
      geoclue clues compare Sweden Finland
    """
    from geoclue.clues.facts import GUIDE, country_named
    from geoclue.reports.words import look_for

    found, lines = geoclue.compare(one, other), []
    for code in map(country_named, (one, other)):
        own = [wrapped(look_for(it), "- ") for it in found if it.favours == code][:top]
        name = geoclue.load_atlas().country_by_code(code).name
        lines += [heading(f"For {name}"), *(own or ["Nothing is known."]), ""]
    source = f"From the {GUIDE.label}, and from counts in street photos."
    console.write(["\n".join([*lines, source, ""])])


@app.command()
def things() -> None:
    """List the things that --prior see: takes.

    \b
    Example:
      geoclue clues things
    """
    for family, own in groupby(geoclue.vocabulary().values(), lambda thing: thing.family):
        listed = wrapped("; ".join(thing.name for thing in own), "  ")
        console.write([f"{heading(family.capitalize())}\n{listed}\n"])


@app.command(cls=options.Command)
def remove(name: Annotated[str, typer.Argument(help="An imported set.")]) -> None:
    """Delete an imported clue set.

    \b
    Example:
      geoclue clues remove reddit
    """
    from geoclue.clues import library

    library.remove(name)
    console.write([f"Removed {name}.\n"])
