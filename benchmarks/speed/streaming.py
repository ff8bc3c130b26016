"""The memory that `ml4 predict` takes for a long CSV file: the demo's flights, repeated."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.markdown import figure
from benchmarks.speed.figures import Figure
from benchmarks.speed.processes import FLIGHT_FLAGS, ML4, cost, train
from benchmarks.speed.trial import Trial
from benchmarks.tables import flights, write_repeated


def measure(trial: Trial) -> Iterator[Figure]:
    n_rows = trial.sized(10_000_000)
    with TemporaryDirectory() as folder:
        home = Path(folder)
        short, long, scores = (home / f"{name}.csv" for name in ("flights", "long", "scores"))
        flights(trial.sized(24_000)).to_csv(short, index=False)
        train(home, short, *FLIGHT_FLAGS)
        write_repeated(flights(), long, n_rows)
        found = cost(home, *ML4, "predict", "flights", long, "-o", scores)
        n_scored = len(pd.read_csv(scores, usecols=["prediction"]))
    name = f"`ml4 predict`, peak memory for {n_scored:,} rows in {figure(found.cpu)} s"
    yield Figure.limit(name, found.gigabytes, 2, "GB")
