"""Times whole processes."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

GEOCLUE = Path(sys.executable).with_name("geoclue")
STOCK = [sys.executable, Path(__file__).with_name("stock.py")]


def run(*command):
    """Seconds, and peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command[:6]}")
    return time.perf_counter() - start, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def medians(commands, rounds):
    """By name. The commands take turns, so that a slow spell of the machine hits them all."""
    runs = [[run(*command) for command in commands.values()] for _ in range(rounds)]
    return {
        name: tuple(map(statistics.median, zip(*own, strict=True)))
        for name, own in zip(commands, zip(*runs, strict=True), strict=True)
    }
