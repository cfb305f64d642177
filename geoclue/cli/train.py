"""`geoclue train` and `geoclue ablate`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import geoclue
from geoclue.cli import console, options, outputs
from geoclue.cli.options import grouped
from geoclue.reports.layout import plain, wrapped


@dataclass
class Shared:
    dataset: options.Dataset = Path()
    encoder: Annotated[
        list[str] | None,
        typer.Option("--encoder", metavar="NAME", help="May be repeated, to join embeddings."),
    ] = None
    frozen: Annotated[bool, typer.Option("--frozen", help="Do not fine-tune isn or resnet50.")] = (
        False
    )
    clues: Annotated[
        list[str] | None,
        typer.Option("--clues", metavar="SOURCE", help="The clues to attend to. May be repeated."),
    ] = None
    epochs: Annotated[int | None, typer.Option(min=1, help="In place of the recipe's.")] = None
    device: options.Device = "auto"
    no_cache: options.NoCache = False

    def keywords(self) -> dict[str, Any]:
        given = {"encoders": self.encoder, "clues": self.clues, "epochs": self.epochs}
        always = {"frozen": self.frozen, "device": self.device, "cache": not self.no_cache}
        return {name: value for name, value in given.items() if value} | always


@grouped
def train(
    shared: Shared,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="By default DATASET-model, here.")
    ] = None,
    recipe: Annotated[
        Literal["best", "paper"], typer.Option(help="paper is G³ with its own optimiser.")
    ] = "best",
    clue_encoder: Annotated[
        Literal["roberta", "same"] | None,
        typer.Option(help="same is the image encoder's text side; the paper uses roberta."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The same gives the same model.")] = 0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model that is already there.")
    ] = False,
) -> None:
    """Train a country classifier on your photos, for --model.

    The same command resumes a run that was stopped.

    \b
    Examples:
      geoclue train my-photos --out my-model
      torchrun --nproc-per-node 2 -m geoclue train my-photos --recipe paper
    """
    from geoclue.models.stored import FILES

    dataset = geoclue.read_dataset(shared.dataset)
    out = out or Path(f"{dataset.name}-model")
    inputs = outputs.named_by([*(shared.encoder or ()), *(shared.clues or ())])
    outputs.refuse_inputs(inputs, [("--out", out / name) for name in FILES])
    done = geoclue.train(
        dataset,
        out,
        recipe=recipe,
        clue_encoder=clue_encoder,
        seed=seed,
        overwrite=overwrite,
        **shared.keywords(),
    )
    summary = (
        f"Trained on {done.train_photos:,} photos of {done.countries} countries. Of "
        f"{done.val_photos:,} val photos, it names the right country first for "
        f"{done.val_top[0]:.1f}%, and among five for {done.val_top[1]:.1f}%."
    )
    _finish(f"{wrapped(summary)}\nUse it with --model {plain(str(done.folder))}\n", done.failures)


@grouped
def ablate(
    shared: Shared,
    random_text: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Any text; by default the authors' news sentences."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many runs of each model.")] = 5,
    form: options.TableOrJson = "table",
) -> None:
    """Make the G³ paper's tables of baselines and ablations on your photos.

    \b
    Example:
      geoclue ablate my-photos --encoder isn --encoder clip
    """
    from geoclue.reports import datasets, formats

    dataset = geoclue.read_dataset(shared.dataset)
    table = geoclue.ablate(dataset, random_text=random_text, seeds=seeds, **shared.keywords())
    as_json = formats.to_json(asdict(table), indent=1) + "\n"
    _finish(as_json if form == "json" else datasets.describe_ablation(table), table.failures)


def _finish(result: str, failures: list[geoclue.Failure]) -> None:
    if not console.speaks():
        return
    for failure in failures:
        console.say(plain(f"Left out {failure.file}: {failure.error}"))
    if failures:
        console.say(f"Left out in all: {len(failures):,}.")
    console.write([result])
