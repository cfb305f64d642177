"""`geoclue verify`."""

from typing import Annotated

import typer

import geoclue
from geoclue.cli import options
from geoclue.cli.predict import deliver, require_photos


def verify(
    claim: Annotated[
        str, typer.Option("--claim", metavar="PLACE", help="A country, region, town or sight.")
    ],
    photos: options.Photos = None,
    prior: options.Priors = None,
    exclude: options.Exclude = None,
    top: options.Top = 5,
    form: options.Format = None,
    output: options.Output = None,
    encoder: options.Encoder = geoclue.DEFAULT_ENCODER,
    clues: options.Clues = None,
    places: options.Places = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Test a claimed place: supported, unlikely or undecided. Never proof.

    \b
    Example:
      geoclue verify photo.jpg --claim Kharkiv
    """
    locator = geoclue.Locator(
        encoder, clues=clues, places=places, device=device, cache=not no_cache
    )
    results = locator.predict_many(
        require_photos(photos), priors=prior or (), exclude=exclude or (), claim=claim, top=top
    )
    deliver(results, form, output)
