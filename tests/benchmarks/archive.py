"""Time and memory at an archive's size: `archive.py album PHOTO`, or `archive.py flat DATA`.

album answers for one photo, with and without an album of 100,000 made-up embeddings. flat runs the
small encoder over 10,000 different photos, and notes its memory as it goes.
"""

import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np

import geoclue
from geoclue.photos.photo import File, Photo
from geoclue_album.index import open_index

GEOCLUE = Path(sys.executable).with_name("geoclue")


def album(photo, scratch):
    atlas, dice, rows = geoclue.load_atlas(), np.random.default_rng(0), ["image,lat,lon"]
    for number, place in enumerate(dice.integers(len(atlas), size=100_000)):
        (path := scratch / f"{number // 200}" / f"{number}.jpg").parent.mkdir(exist_ok=True)
        path.touch()
        rows.append(f"{path},{atlas.lat[place]},{atlas.lon[place]}")
    (scratch / "labels.csv").write_text("\n".join(rows))

    def made_up(files):
        return (Photo((File(file),), (dice.normal(size=(1, 1024)),)) for file in files)

    encoder = geoclue.Locator().resources.embedder.encoder
    open_index(str(scratch), SimpleNamespace(encoder=encoder, read_photos=made_up))
    seconds, peaks = {(): [], ("--with", f"album:{scratch}"): []}, {}
    for more in [*seconds] * 7:
        start = time.perf_counter()
        command = [GEOCLUE, "predict", photo, "--no-cache", *more]
        subprocess.run(command, capture_output=True, check=True)
        seconds[more].append(time.perf_counter() - start)
        peaks.setdefault(more, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
    for more, own in seconds.items():
        print(more[:1], f"median {statistics.median(own):.2f} s, {peaks[more]:.0f} MB")


def flat(data, scratch):
    names = ("street-europe", "street-world")
    files = [one.file for name in names for one in geoclue.read_dataset(Path(data, name)).photos]
    for number, file in enumerate(files[:10_000]):
        (scratch / f"{number}.webp").symlink_to(file)
    command = [
        GEOCLUE,
        "predict",
        scratch,
        "--encoder",
        "siglip2",
        "--no-cache",
        "--format",
        "jsonl",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        start = time.perf_counter()
        for count, _ in enumerate(run.stdout, 1):
            if count % 1000 == 900:
                pages = int(Path(f"/proc/{run.pid}/statm").read_text().split()[1])
                megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 2**20
                print(
                    f"{count:,}: {megabytes:.0f} MB, {time.perf_counter() - start:.0f} s",
                    flush=True,
                )
    print(f"{count:,} answers")


with TemporaryDirectory() as folder:
    {"album": album, "flat": flat}[sys.argv[1]](sys.argv[2], Path(folder))
