"""How long the pages take, with the default encoder: `workbench.py DATA`."""

import shutil
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from playwright.sync_api import sync_playwright

import geoclue
from geoclue.workbench.server import Workbench

CHIPS = [
    ("prior", "Europe"), ("prior", "near:48.1,11.5,600km"), ("prior", "see:red tiled roofs"),
    ("exclude", "Austria"), ("prior", "area:45,5 55,5 55,20 45,20"), ("claim", "Leipzig"),
    ("crop", "0,0,80%,100%"),
]  # fmt: skip
# From the press of Add until the answer has been drawn.
ADD = """([kind, text]) => new Promise((done) => {
  Object.assign(document.getElementById("kind"), { value: kind });
  Object.assign(document.getElementById("told"), { value: text });
  const drawn = () => requestAnimationFrame(() => done(performance.now() - start));
  new MutationObserver(drawn).observe(document.getElementById("chips"), { childList: true });
  const start = performance.now();
  document.getElementById("tell").requestSubmit();
})"""

photos = [one.file for one in geoclue.read_dataset(Path(sys.argv[1], "im2gps3k"), "test").photos]
bench = Workbench(geoclue.Locator(cache=False), photos[:5])
bench.load()
Thread(target=bench.run, daemon=True).start()
with sync_playwright() as driver, TemporaryDirectory() as scratch:
    page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.goto(bench.address)
    page.wait_for_selector("#strip li:last-child img[src]")
    times = {chip: [] for chip in CHIPS}
    for card in page.locator("#strip button").all():
        card.click()
        page.wait_for_selector(".frame img")
        for chip in CHIPS:
            time.sleep(0.7)
            times[chip].append(page.evaluate(ADD, chip))
    for chip, own in times.items():
        print(*chip, f"median {statistics.median(own):.0f} ms, longest {max(own):.0f}")
    list(geoclue.Locator().predict_many(photos[:1000], report=(report := geoclue.Report())))
    report.save(path := Path(scratch, "gallery.html"))
    start = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector(".mark.photos")
    print(f"gallery: {time.perf_counter() - start:.1f} s, {path.stat().st_size / 1e6:.0f} MB")
