"""Refit the shipped calibration and street head: `refit.py DATA`.

Run it after any change that moves answers.
"""

import sys
from pathlib import Path

import street_head

import geoclue
import geoclue_weights
from geoclue.evaluation.calibrating import Fitting
from geoclue.locating import calibration, streets

FOLDER = geoclue_weights.FOLDER / "siglip2"


def refit(locator: geoclue.Locator, data: Path) -> street_head.HeldOut:
    """Leaves `locator` with the new parameters, and stores nothing."""
    flickr, world, heritage, europe = (
        geoclue.read_dataset(data / name).without_test()
        for name in ("im2gps3k", "street-world", "heritage", "street-europe")
    )
    # All of street-europe would outweigh the rest of the world, so only its val rows are taken.
    fitting = Fitting(locator, [flickr, world, heritage, europe.only("val")])
    fitting.fit_weights()
    head = locator.street_head = street_head.fit(locator, [(world, 1.0), (europe, 0.4)])
    fitting.fit_doubt()
    return head


if __name__ == "__main__":
    fitted = geoclue.Locator()
    head = refit(fitted, Path(sys.argv[1]))
    street_head.save(head, fitted.setup, FOLDER / streets.SHIPPED_FILE)
    print(fitted.calibration.save(FOLDER / calibration.SHIPPED_FILE))
