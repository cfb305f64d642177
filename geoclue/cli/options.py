"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Encoder = Annotated[
    str, Option("--encoder", metavar="NAME", help="The model; `geoclue models` lists them.")
]
Clues = Annotated[
    list[str] | None,
    Option(
        "--clues",
        metavar="SOURCE",
        help="The clues that explain answers: guide (the default), an imported set, a file, or "
        "none. May be repeated.",
    ),
]
Places = Annotated[
    Path | None,
    Option("--places", metavar="FILE", help="A CSV of candidate places to use, not the atlas."),
]
Device = Annotated[
    Literal["auto", "cpu", "cuda", "mps"],
    Option("--device", help="auto takes a GPU when the work repays starting it."),
]
NoCache = Annotated[
    bool, Option("--no-cache", help="Neither read nor write stored photo embeddings.")
]

Photos = Annotated[
    list[str] | None,
    Argument(metavar="PHOTO|FOLDER...", help="Photos, or folders to search.", show_default=False),
]
Priors = Annotated[
    list[str] | None,
    Option(
        "--prior",
        metavar="[PROVIDER:]VALUE",
        help="Something that you know, such as Sweden. May be repeated; `geoclue plugins` lists "
        "the providers.",
    ),
]
Exclude = Annotated[
    list[str] | None,
    Option("--exclude", metavar="[PROVIDER:]VALUE", help="Like --prior, for what it is not."),
]
Top = Annotated[
    int, Option("--top", min=1, metavar="N", help="How many countries, regions and places.")
]
Format = Annotated[
    Literal["table", "json", "jsonl"] | None,
    Option("--format", help="By default a table, or what the ending of --output names."),
]
Output = Annotated[
    Path | None, Option("--output", metavar="FILE", help="Write the results here, not to stdout.")
]

Split = Annotated[
    str | None, Option("--split", metavar="NAME", help="Use only the rows of this split.")
]
TableOrJson = Annotated[Literal["table", "json"], Option("--format", help="How to write it.")]
