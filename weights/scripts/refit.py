"""Refit the shipped calibration: `refit.py DATA`. Run it after any change that moves answers."""

import subprocess
import sys
from pathlib import Path

import geoclue_weights
from geoclue.locating.calibration import SHIPPED_FILE

DATASETS = ("im2gps3k", "street-world", "heritage")  # `calibrate` leaves out their test rows.

if __name__ == "__main__":
    folders = [Path(sys.argv[1]) / name for name in DATASETS]
    out = geoclue_weights.FOLDER / "siglip2" / SHIPPED_FILE
    subprocess.run(
        [sys.executable, "-m", "geoclue", "calibrate", *folders, "--out", out], check=True
    )
