"""The figures of docs/accuracy.md: `accuracy.py DATA [PART...]`, with the default encoder."""

import sys
from pathlib import Path

import geoclue

data = Path(sys.argv[1])
TESTS = [(name, "test") for name in ("im2gps3k", "street-towns", "street-world", "street-europe")]
TESTS.append(("mapillary", None))
PLACED = [TESTS[0], TESTS[2]]
USERS = ("continent", "country", "terrain")
# For each run: the data sets to pool, the sources to leave out, and the options of `evaluate`.
PARTS = {
    "main": [([one], [], {}) for one in TESTS] + [(TESTS, [], {})],
    "published": [([("im2gps3k", None)], [], {"simulate": kind}) for kind in (None, "country")],
    "users": [([one], [], {"simulate": kind}) for one in PLACED for kind in USERS],
    "claims": [([one], [], {"simulate": "claims"}) for one in TESTS[:2]],
    "together": [([TESTS[2]], [], {"together": True})],
    "without": [([one], [source], {}) for source in ("streets", "clues", "text") for one in TESTS],
    "hierarchical": [
        ([TESTS[0]], [], {"method": "hierarchical", "simulate": kind}) for kind in (None, "country")
    ],
    "thorough": [([("im2gps3k", "val")], [], {"thorough": one}) for one in (False, True)],
}

for sets, without, options in (run for part in sys.argv[2:] or PARTS for run in PARTS[part]):
    read = [geoclue.read_dataset(data / name, split) for name, split in sets]
    pooled = geoclue.Dataset(" + ".join(d.name for d in read), [p for d in read for p in d.photos])
    found = geoclue.evaluate(geoclue.Locator(without=without), pooled, **options)
    shown = (f"{key} {f.value:g} ({f.low:g} to {f.high:g})" for key, f in found.figures.items())
    print(f"{found.dataset}, {found.photos}, {without} {options}:", "; ".join(shown), flush=True)
    if not options and not without:
        print("   ", [tuple(vars(one).values()) for one in found.breakdown.continents])
