"""The figures of docs/accuracy.md: `accuracy.py DATA [no-clues]`.

With no-clues, it first refits without the guide as evidence, and stores nothing.
"""

import sys
from pathlib import Path

import geoclue

data = Path(sys.argv[1])
runs = [
    (name, "geoclue", None) for name in ("im2gps3k", "street-world", "street-europe", "mapillary")
]
if sys.argv[2:] == ["no-clues"]:
    sys.path.append(str(Path(__file__).parents[2] / "weights" / "scripts"))
    from refit import fitting_sets

    locator = geoclue.Locator(clues=["none"])
    geoclue.calibrate(locator, fitting_sets(data))
else:
    locator = geoclue.Locator()
    for name in ("im2gps3k", "street-world"):
        kinds = ("continent", "country", "terrain", "describe", "claims")
        runs += [(name, "geoclue", kind) for kind in kinds]
        runs += [(name, "hierarchical", kind) for kind in (None, "country")]

for name, method, simulate in runs:
    dataset = geoclue.read_dataset(data / name, None if name == "mapillary" else "test")
    figures = geoclue.evaluate(locator, dataset, method, simulate).figures
    shown = (f"{key} {f.value:g} ({f.low:g} to {f.high:g})" for key, f in figures.items())
    print(f"{name}, {method}, given {simulate}:", "; ".join(shown), flush=True)
