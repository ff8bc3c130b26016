"""What a fresh Python process costs, imports and children included."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import in_own_process, peak_gigabytes

ML4 = ("-c", "from ml4_assets.cli import main; main()")
FLIGHT_FLAGS = ("--target", "late", "--time", "time_hour")


class Cost(NamedTuple):
    cpu: float
    wall: float
    gigabytes: float
    stderr: str


def cost(home: Path, *words: object) -> Cost:
    """Run ``python WORDS`` for a home."""
    return in_own_process(_run, home, [sys.executable, *map(str, words)])


def train(home: Path, *words: object) -> Cost:
    return cost(home, *ML4, "run", *words, "--set", "training.num_cpus=1")


def _run(home: Path, command: list[str]) -> Cost:
    started, environment = time.monotonic(), {**os.environ, "ML4_HOME": str(home)}
    environment.pop("ML4_ALERT_URLS", None)  # a benchmark's warnings are no news to anyone
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    wall, children = time.monotonic() - started, resource.RUSAGE_CHILDREN
    usage = resource.getrusage(children)
    return Cost(usage.ru_utime + usage.ru_stime, wall, peak_gigabytes(children), done.stderr)
