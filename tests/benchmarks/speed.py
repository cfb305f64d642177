"""geoclue beside its peers, in one run: `speed.py DATA [PART...]`. By default every part runs.

DATA is the folder of labelled photos. The part `geoclip` needs that package.
"""

import importlib.util
import os
import shutil
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from timing import GEOCLUE, STOCK, medians, run

MODEL = "google/siglip2-large-patch16-256"
PRIORS = [
    "Sweden", "near:Malmö,100km", "terrain:coast", "see:cyrillic", "sign:Apotek Uppsala +46 8 123",
    "Giverny", "sun:2024-06-20T12:00,shadow=0.53",
]  # fmt: skip
HERE = Path(__file__).parent
data, scratch = Path(sys.argv[1]).resolve(), Path(tempfile.mkdtemp())
small = sorted((data / "im2gps3k" / "images").iterdir())[-400:]
large = [scratch / f"12mp-{number}.jpg" for number in range(40)]
predict = [GEOCLUE, "predict", "--no-cache", "--device", "cpu"]


def stock(dtype, *files):
    return [*STOCK, MODEL, scratch / "labels.npy", dtype, "cpu", *files]


@cache
def fastest_dtype():
    seconds = {dtype: run(*stock(dtype, *small[:4]))[0] for dtype in ("float32", "bfloat16")}
    print("stock on 4 photos:", {name: round(s, 1) for name, s in seconds.items()})
    return min(seconds, key=seconds.get)


def show(found, against=None):
    for name, (seconds, megabytes) in found.items():
        ratio = f", {found[against][0] / seconds:.1f}x" if against else ""
        print(f"  {name}: {seconds:.2f} s, {megabytes:.0f} MB{ratio}", flush=True)


def single():
    commands = {
        "stock": stock(fastest_dtype(), large[0]),
        "12 MP JPEG": [*predict, large[0]],
        "verify": [GEOCLUE, "verify", "--no-cache", large[0], "--claim", "Kharkiv"],
    }
    show(medians(commands, rounds=3), against="stock")


def inputs():
    commands = {
        "12 MP JPEG": [*predict, large[0]],
        "48 MP JPEG": [*predict, scratch / "48mp.jpg"],
        "12 MP HEIC": [*predict, data / "forms" / "iphone_rot_gps.heic"],
        "panorama": [*predict, data / "forms" / "pano_gpano.jpg"],
        "video": [*predict, data / "forms" / "clip_gps.mov"],
        "--thorough": [*predict, large[0], "--thorough"],
        "--report": [*predict, large[0], "--report", scratch / "report.html"],
        **{f"--prior {prior}": [*predict, large[0], "--prior", prior] for prior in PRIORS},
        "--help": [GEOCLUE, "--help"],
        "cache": [GEOCLUE, "cache"],
    }
    show(medians(commands, rounds=3))


def describe():
    """A new text each time, so that none is found in the cache. The first run compiles."""
    texts = (f"describe:dry hills with {time.time_ns() + n} olive trees" for n in range(3))
    show({"describe:": sorted(run(*predict, large[0], "--prior", text) for text in texts)[1]})


def folders():
    signs = sorted((data / "signs" / "images").iterdir())[-40:]
    for name, files in (
        ("small photos", small[:100]),
        ("12 MP JPEGs", large),
        ("with signs", signs),
    ):
        print(f"{len(files)} {name}:")
        commands = {
            "stock": stock(fastest_dtype(), *files),
            "geoclue": [*predict, "--format", "jsonl", *files],
            "--without text": [*predict, "--format", "jsonl", "--without", "text", *files],
        }
        show(medians(commands, rounds=1), against="stock")


def geoclip():
    if importlib.util.find_spec("geoclip") is None:
        print("  not installed")
        return
    ours = run(*predict, "--format", "jsonl", *large[:40])[0] / 40
    run(sys.executable, HERE / "peer_geoclip.py", scratch / "seconds", *large[:2])
    theirs = float((scratch / "seconds").read_text())
    print(f"  a photo: geoclip {theirs:.1f} s without loading, geoclue {ours:.2f} s with it")
    print(f"  {theirs / ours:.0f}x")


def cached():
    """Ten thousand files, which repeat the 400 small photos."""
    command = [GEOCLUE, "predict", "--format", "jsonl", "--prior", "Europe"]
    run(*command, *small)
    for count in (1000, 10_000):
        (folder := scratch / str(count)).mkdir()
        for number in range(count):
            shutil.copy(small[number % len(small)], folder / f"{number}.webp")
        seconds, megabytes = run(*command, folder)
        print(
            f"  {count} photos: {seconds:.1f} s, {count / seconds:.0f} a second, {megabytes:.0f} MB"
        )
    show(
        {
            "--report, 1,000 photos": run(
                *command, scratch / "1000", "--report", scratch / "r.html"
            ),
            "eval, 2,019 photos": run(GEOCLUE, "eval", data / "im2gps3k", "--split", "test"),
            "data stats, 8,880 photos": run(GEOCLUE, "data", "stats", data / "street-europe"),
            "data cut, 6 panoramas": run(
                GEOCLUE, "data", "cut", data / "panoramas", "--out", scratch / "views"
            ),
        }
    )


def clues():
    """A country's clues are embedded when a photo first needs them."""
    name = scratch.name
    call = f"import geoclue; geoclue.import_clues({str(scratch / 'clues.csv')!r}, name={name!r})"
    command = [*predict, large[0], "--clues", name]
    show({"reading and tagging 50,000": run(sys.executable, "-c", call)})
    show({"first photo": run(*command)} | medians({"later": command}, rounds=3))
    run(GEOCLUE, "clues", "remove", name)


def first():
    os.environ["GEOCLUE_HOME"], home = str(scratch / "new"), os.environ.get("GEOCLUE_HOME", "")
    show({"first run, after the download": run(*predict, large[0])})
    os.environ["GEOCLUE_HOME"] = home


def api():
    import geoclue

    def seconds_for(locator, files, **options):
        start = time.perf_counter()
        list(locator.predict_many(files, **options))
        return time.perf_counter() - start

    uncached, stored = geoclue.Locator(device="cpu", cache=False), geoclue.Locator(device="cpu")
    times = [seconds_for(uncached, large[:1]) for _ in range(6)]
    print(f"  12 MP: first call {times[0]:.2f} s, later {sorted(times)[2]:.2f} s")
    seconds_for(stored, small)
    rate = 5 * len(small) / seconds_for(stored, small * 5, priors=["Sweden"])
    print(f"  cached photos under a new prior: {rate:.0f} a second")


PARTS = (single, inputs, describe, folders, geoclip, cached, clues, first, api)
# Apart, because a child's peak memory starts at its parent's.
run(sys.executable, HERE / "inputs.py", scratch, len(large))
run(*predict, large[0])
for part in PARTS:
    if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
        print(f"{part.__name__}:", flush=True)
        part()
shutil.rmtree(scratch)
