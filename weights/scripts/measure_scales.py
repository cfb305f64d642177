"""Measure the default encoder's int8 scales on real photos: `measure_scales.py DATA`."""

import csv
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from geoclue.encoding import compiler
from geoclue.encoding.photos import readable_views
from geoclue.encoding.towers import load_tower
from geoclue_encoders import siglip2

PHOTOS = {"im2gps3k": 28, "heritage": 16, "street-world": 12}


def main(data: Path) -> None:
    files = []
    for name, count in PHOTOS.items():
        rows = csv.DictReader((data / name / "labels.csv").read_text("utf-8").splitlines())
        allowed = [row["image"] for row in rows if row.get("split") != "test"]
        files += [str(data / name / image) for image in random.Random(0).sample(allowed, count)]
    encoder = siglip2.load()
    views = list(readable_views(files, encoder.preprocessing))
    exported = compiler.export(encoder, load_tower(encoder, "image"), views)
    with TemporaryDirectory() as scratch:
        scales = compiler.measure_scales(exported, views, Path(scratch))
    assert encoder.shipped is not None
    halved: dict[str, Any] = {key: rows.astype(np.float16) for key, rows in scales.items()}
    np.savez_compressed(encoder.shipped / compiler.SCALES_FILE, **halved)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
