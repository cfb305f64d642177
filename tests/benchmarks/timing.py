"""Times whole processes."""

import os
import random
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
    """By name. The order is shuffled: whatever follows a large process is slowed by it."""
    runs, dice = {name: [] for name in commands}, random.Random(0)
    for _ in range(rounds):
        for name in dice.sample(list(commands), len(commands)):
            runs[name].append(run(*commands[name]))
    return {
        name: tuple(map(statistics.median, zip(*own, strict=True))) for name, own in runs.items()
    }
