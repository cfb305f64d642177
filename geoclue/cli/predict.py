"""`geoclue predict` and `geoclue verify`, which differ by one option."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import geoclue
from geoclue.cli import console, options, outputs
from geoclue.cli.options import ModelOptions, grouped
from geoclue.errors import ResultKeptError

if TYPE_CHECKING:
    from geoclue import Answer, Failure, FormatSpec

_STDIN, _MOST_STDIN_BYTES = "-", 300_000_000


@dataclass
class Question:
    photos: options.Photos = None
    prior: options.Priors = None
    exclude: options.Exclude = None
    together: options.Together = False
    crop: options.Crop = None
    thorough: options.Thorough = False
    top: options.Top = 5
    form: options.Format = None
    output: options.Output = None
    report: options.Report = None


@grouped
def predict(
    context: typer.Context, question: Question, model: ModelOptions, why_not: options.WhyNot = None
) -> None:
    """Say where photos were taken.

    \b
    Examples:
      geoclue predict photo.jpg --prior Sweden --report photo.html
      geoclue predict holiday/ --output places.csv
    """
    _answer(context, question, model, None, why_not)


@grouped
def verify(
    context: typer.Context,
    claim: Annotated[
        list[str],
        typer.Option(
            "--claim",
            metavar="PLACE",
            help="A country, region, town, sight or position. Repeat it to compare several.",
        ),
    ],
    question: Question,
    model: ModelOptions,
) -> None:
    """Test a claimed place: supported, unlikely or undecided. Never proof.

    \b
    Example:
      geoclue verify photo.jpg --claim Kharkiv
    """
    _answer(context, question, model, claim)


def _answer(
    context: typer.Context,
    question: Question,
    model: ModelOptions,
    claim: list[str] | None,
    why_not: str | None = None,
) -> None:
    if not question.photos:
        call = shlex.join(["geoclue", *sys.argv[1:], "photo.jpg"])
        raise geoclue.UsageError(f"Name a photo or a folder, like this: {call}")
    from geoclue.sharing import shared

    with shared(locator := model.locator()) as leads:
        failures = _lead(context, question, model, locator, claim, why_not) if leads else []
    if failures:
        raise typer.Exit(1)


def _lead(
    context: typer.Context,
    question: Question,
    model: ModelOptions,
    locator: geoclue.Locator,
    claim: list[str] | None,
    why_not: str | None,
) -> list[Failure]:
    assert question.photos
    output, page = question.output, question.report
    priors = outputs.named_by([*(question.prior or ()), *(question.exclude or ()), *(claim or ())])
    inputs = chain(model.inputs(), priors, outputs.in_photo_folders(question.photos))
    outputs.require_writable(inputs, output=output, report=page)
    form = _format(context, question)
    piped = _read_stdin() if _STDIN in question.photos else _STDIN
    report = geoclue.Report() if page else None
    results = locator.predict_many(
        [piped if photo == _STDIN else photo for photo in question.photos],
        priors=question.prior or (),
        exclude=question.exclude or (),
        claim=claim,
        top=question.top,
        together=question.together,
        crop=question.crop,
        thorough=question.thorough,
        report=report,
        why_not=why_not,
    )
    failures: list[Failure] = []
    try:
        console.write(_written(form, _watched(results, failures, output)), output)
    except ResultKeptError as error:  # The report must not be lost with it.
        console.complain(str(error))
        failures.append(geoclue.Failure(str(output), str(error)))
    if page and report:
        report.save(page)
    return failures


def _format(context: typer.Context, question: Question) -> FormatSpec:
    """What was typed counts first, then the output's ending, and then the config."""
    from geoclue.registry import installed

    formats, source = installed().formats, context.get_parameter_source("form")
    ending = question.output.suffix.lower() if question.output else ""
    if not ending or (source and source.name == "COMMANDLINE"):
        return formats.get(question.form or "table")
    if len(fitting := [one for one in formats.specs.values() if ending in one.endings]) == 1:
        return fitting[0]
    known = ", ".join(one.endings[0] for one in formats.specs.values() if one.endings)
    problem = "Several formats write" if fitting else "geoclue writes no"
    raise geoclue.UsageError(
        f"{problem} {ending} files. End the name in one of {known}, or give --format."
    )


def _written(form: FormatSpec, results: Iterator[Answer | Failure]) -> Iterator[str]:
    try:
        yield from form.write(results)
    except geoclue.GeoclueError, OSError:
        raise
    except Exception as error:  # A plugin's writer can fail in any way.
        raise geoclue.PluginError(f"Writing {form.name} failed: {error!r}") from error


def _read_stdin() -> geoclue.InMemory:
    if sys.stdin.isatty():
        raise geoclue.UsageError("- reads a photo that is piped in: geoclue predict - < photo.jpg")
    data = sys.stdin.buffer.read(_MOST_STDIN_BYTES + 1)
    if len(data) > _MOST_STDIN_BYTES:
        limit = f"{_MOST_STDIN_BYTES // 10**6} MB"
        raise geoclue.PhotoError(f"Standard input is over the limit of {limit}; name the file.")
    return geoclue.InMemory(_STDIN, data)


def _watched(
    results: Iterable[Answer | Failure], failures: list[Failure], output: Path | None
) -> Iterator[Answer | Failure]:
    """A failed photo gets a line on stderr as it comes."""
    answered = False
    for result in results:
        if isinstance(result, geoclue.Failure):
            failures.append(result)
            console.complain(f"{result.file}: {result.error}")
        else:
            answered = True
        yield result
    if output and output.is_file() and output.stat().st_size and not answered:
        raise geoclue.PhotoError(f"No photo could be read, so {output} was left as it is.")
