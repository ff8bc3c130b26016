"""What the command line and Dagster add to the library, on the demo data.

    python -m benchmarks.commands [--rows N] [--backfill]

Each figure is of a fresh process, imports included.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

FLIGHTS = str(files("ml4_assets.cli") / "demo_data" / "flights.parquet")
FLAGS = ("--target", "late", "--time", "time_hour")
ML4 = "from ml4_assets.cli import main; main()"
FIT = """
import sys, ml4_assets as ml4
cfg = ml4.Ml4Config(data={"target_column": "late"}, split={"time_column": "time_hour"})
ml4.fit(ml4.read_table(sys.argv[1]), cfg)
"""
LOCATION = "from ml4_assets.defs.location import defs; defs.get_repository_def()"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU {self.megabytes:6.0f} MB"


def cost(home: Path, script: str, *arguments: str) -> Cost:
    started, command = time.monotonic(), [sys.executable, "-c", script, *arguments]
    environment = {**os.environ, "ML4_HOME": str(home)}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def commands(home: Path, n_rows: int) -> None:
    fit, run = cost(home, FIT, FLIGHTS), cost(home, ML4, "run", FLIGHTS, *FLAGS)
    large = home / "large.csv"
    copies = f"SELECT f.* FROM '{FLIGHTS}' f, range({n_rows // 24_000 + 1}) LIMIT {n_rows}"
    cost(home, ML4, "sql", f"COPY ({copies}) TO '{large}'")
    scoring = ("predict", "flights", str(large), "-o", str(home / "scores.csv"))
    for name, found in {
        "ml4.fit": fit,
        "ml4 run": f"{run}   {run.cpu - fit.cpu:+.1f} s CPU, of {5 + fit.cpu / 10:.1f} allowed",
        "ml4 run, up to date": cost(home, ML4, "run", "flights"),
        "ml4 --help": cost(home, ML4, "--help"),
        "ml4 sql": cost(home, ML4, "sql", "FROM flights.measures"),
        "code location": cost(home, LOCATION),
        f"ml4 predict, {n_rows:,} rows": cost(home, ML4, *scoring),
    }.items():
        print(f"{name:<32}{found}")


def backfills(home: Path) -> None:
    cost(home, ML4, "run", FLIGHTS, *FLAGS, "--partition", "monthly", "--name", "monthly")
    config = home / "experiments" / "monthly.yaml"
    config.write_text(config.read_text() + "training:\n  num_cpus: 1\n")
    costs = []
    for jobs in ("1", "2"):
        shutil.rmtree(home / "store" / "monthly")
        costs.append(cost(home, ML4, "backfill", "monthly", "--jobs", jobs))
        print(f"{f'backfill, {jobs} at a time':<32}{costs[-1]}")
    print(f"{'speed-up':<32}{costs[0].wall / costs[1].wall:7.2f}")
    print(f"{'backfill, up to date':<32}{cost(home, ML4, 'backfill', 'monthly')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="rows to score")
    parser.add_argument("--backfill", action="store_true", help="also time 12-month backfills")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder), options.rows)
        if options.backfill:
            backfills(Path(folder))


if __name__ == "__main__":
    main()
