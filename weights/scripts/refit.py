"""Refit the shipped calibration: `refit.py DATA`. Run it after any change that moves answers."""

import sys
from pathlib import Path

import geoclue
import geoclue_weights
from geoclue.locating.calibration import SHIPPED_FILE


def fitting_sets(data: Path) -> list[geoclue.Dataset]:
    # All of street-europe would outweigh the rest of the world, so only its val rows are taken.
    whole = [geoclue.read_dataset(data / n) for n in ("im2gps3k", "street-world", "heritage")]
    return [*(d.without_test() for d in whole), geoclue.read_dataset(data / "street-europe", "val")]


if __name__ == "__main__":
    fitted = geoclue.calibrate(geoclue.Locator(), fitting_sets(Path(sys.argv[1])))
    print(fitted.save(geoclue_weights.FOLDER / "siglip2" / SHIPPED_FILE))
