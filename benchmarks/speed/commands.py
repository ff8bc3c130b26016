"""What the command line and Dagster add to the library, and how quickly they answer."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.figures import Figure
from benchmarks.speed.processes import ML4, Cost, cost, train
from benchmarks.speed.trial import Trial
from benchmarks.tables import TARGET, flights, generated

FIT = """
import sys, ml4_assets as ml4
path, preset, target, time = sys.argv[1:]
sections = {"data": {"target_column": target}, "split": {"time_column": time or None}}
ml4.fit(ml4.read_table(path), ml4.Ml4Config.preset(preset, **sections, training={"num_cpus": 1}))
"""
LOCATION = "from ml4_assets.defs.location import defs; defs.get_repository_def()"
QUICK = {
    "`ml4 --help`": ((*ML4, "--help"), 0.3),
    "`ml4 sql`": ((*ML4, "sql", "FROM flights.measures"), 1),
    "Loading the code location": (("-c", LOCATION), 2),
}
ML_LIBRARIES = {
    *("autogluon", "catboost", "category_encoders", "lightgbm", "onnxruntime"),
    *("sklearn", "skrub", "statsmodels", "torch", "xgboost"),
}


def ml_imports(home: Path, *words: str) -> set[str]:
    lines = cost(home, "-X", "importtime", *words).stderr.splitlines()
    return ML_LIBRARIES & {line.rpartition(" ")[2].partition(".")[0] for line in lines}


def measure(trial: Trial) -> Iterator[Figure]:
    tables = {
        "generated": (generated(trial.sized(250_000)), "large_dataset", TARGET, ""),
        "flights": (flights(trial.sized(24_000)), "default", "late", "time_hour"),
    }
    with TemporaryDirectory() as folder:
        home = Path(folder, "home")
        for name, (table, *settings) in tables.items():
            path = Path(folder, f"{name}.csv")
            table.to_csv(path, index=False)
            run, fit = trial.least(
                partial(_first_run, home, path, *settings),
                partial(cost, home, "-c", FIT, path, *settings),
                patience=45,
            )
            what = f"`ml4 run`, `{settings[0]}`, {len(table):,} rows (5 s and 10% allowed)"
            yield Figure.cost(what, run.cpu, fit.cpu, "`ml4.fit`", 1.1 + 5 / fit.cpu)
        for name, (words, most) in QUICK.items():
            [found] = trial.least(partial(cost, home, *words))
            yield Figure.limit(name, found.cpu, most, "s")
        imported = set().union(*(ml_imports(home, *words) for words, _ in QUICK.values()))
    name = "ML libraries that those three import"
    yield Figure.exactly(name, ", ".join(sorted(imported)) or "none", "none")


def _first_run(home: Path, path: Path, preset: str, target: str, time: str) -> Cost:
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    return train(home, path, "--preset", preset, "--target", target, "--time", time)
