"""Options that several commands share."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option
from typer.core import TyperCommand

import geoclue
from geoclue.cli import outputs

Encoder = Annotated[
    str | None,
    Option(
        "--encoder",
        metavar="NAME",
        help="By default siglip2-large; siglip2 is quicker. `geoclue models` lists them all.",
    ),
]
Model = Annotated[
    str | None,
    Option(
        "--model",
        metavar="FOLDER|NAME",
        help="A model from `geoclue train`, one on the Hub, or g3 for the G³ authors' own.",
    ),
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
Calibration = Annotated[
    str | None,
    Option(
        "--calibration",
        metavar="NAME|FILE",
        help="One that `geoclue calibrate` fitted, for photos like those it was fitted on.",
    ),
]
With = Annotated[
    list[str] | None,
    Option(
        "--with",
        metavar="SOURCE[:ARG]",
        help="Add a source of evidence; `geoclue plugins` lists them. May be repeated.",
    ),
]
Without = Annotated[
    list[str] | None,
    Option("--without", metavar="SOURCE", help="Leave out a source of evidence. May be repeated."),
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
    Argument(
        metavar="PHOTO|FOLDER|-...",
        help="Photos, videos, folders to search, or - for standard input.",
        show_default=False,
    ),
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
Together = Annotated[
    bool, Option("--together", help="The photos show one spot: give one answer for all of them.")
]
Crop = Annotated[
    str | None,
    Option(
        "--crop",
        metavar="BOX",
        help="Look only inside LEFT,TOP,RIGHT,BOTTOM, in pixels or percent: 0,0,100%,85%.",
    ),
]
Thorough = Annotated[
    bool, Option("--thorough", help="Also look at three crops: slower, for a small gain.")
]
Top = Annotated[
    int, Option("--top", min=1, metavar="N", help="How many countries, regions and places.")
]
Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="Such as json or csv; `geoclue plugins` lists them. By default a table, or what the "
        "ending of --output names.",
    ),
]
Output = Annotated[
    Path | None, Option("--output", metavar="FILE", help="Write the results here, not to stdout.")
]
Report = Annotated[
    Path | None,
    Option("--report", metavar="FILE.html", help="Also write a page that needs no connection."),
]
WhyNot = Annotated[
    str | None,
    Option("--why-not", metavar="COUNTRY", help="Compare the answer with it, not the runner-up."),
]

DATASET_HELP = "Country folders, photos with a CSV file, or photos with GPS tags."
Dataset = Annotated[Path, Argument(metavar="DATASET", help=DATASET_HELP)]
Split = Annotated[
    str | None, Option("--split", metavar="NAME", help="Use only the rows of this split.")
]
TableOrJson = Annotated[Literal["table", "json"], Option("--format", help="How to write it.")]


@dataclass
class ModelOptions:
    encoder: Encoder = None
    model: Model = None
    clues: Clues = None
    places: Places = None
    calibration: Calibration = None
    sources: With = None
    without: Without = None
    device: Device = "auto"
    no_cache: NoCache = False

    def inputs(self) -> Iterator[Path]:
        given = [self.encoder, self.model, self.places, self.calibration, *(self.clues or ())]
        return outputs.named_by([*given, *(self.sources or ())])

    def as_options(self) -> Iterator[str]:
        """Those that bear on an answer, as they are typed."""
        for name in ("encoder", "model", "clues", "places", "calibration", "sources", "without"):
            given = getattr(self, name)
            for value in filter(None, given if isinstance(given, list) else [given]):
                yield from ("--with" if name == "sources" else f"--{name}", str(value))

    def locator(self) -> geoclue.Locator:
        return geoclue.Locator(
            self.encoder,
            model=self.model,
            clues=self.clues,
            places=self.places,
            calibration=self.calibration,
            sources=self.sources or (),
            without=self.without or (),
            device=self.device,
            cache=not self.no_cache,
        )


class Command(TyperCommand):
    """Refuses an option that is given twice, where typer would drop the first without a word."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = [] if ctx.resilient_parsing else self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            if given.count(option) > 1 and not (
                option.multiple or getattr(option, "is_flag", False)
            ):
                raise geoclue.UsageError(f"{option.opts[0]} takes one value; give it only once.")
        return super().parse_args(ctx, args)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Lets a command take a dataclass of options, where typer wants one parameter for each."""
    own = inspect.signature(command, eval_str=True).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    flat: list[inspect.Parameter] = []
    for one in own:
        group = groups.get(one.name)
        flat += inspect.signature(group, eval_str=True).parameters.values() if group else [one]

    @wraps(command)
    def run(**values: Any) -> None:
        built = {
            name: group(**{field.name: values.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        command(**values, **built)

    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
