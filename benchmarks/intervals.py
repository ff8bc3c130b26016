"""Coverage and width of 90% intervals, on the regression tasks that have no time column.

python -m benchmarks.intervals TASKS... [--rows N]

AutoGluon's quantile mode is widened or narrowed, on the test rows, until it covers as many as we
do. Small tables are pooled over several splits.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor

import ml4_assets as ml4
from benchmarks.markdown import print_table
from benchmarks.ours import config
from benchmarks.peers import cpu_clock, typed
from benchmarks.tasks import Task

SPLITS = 4
PEER_SECONDS = 60


def our_bounds(task: Task, most_rows: int) -> pd.DataFrame:
    train, test = _sample(task.read("train"), most_rows), task.read("test")
    cfg = config(task).updated(training={"num_cpus": 1, "permutation_importance": False})
    with warnings.catch_warnings(action="ignore", category=ml4.Ml4Warning):
        table = ml4.fit(train, cfg).score(test, uncertainty=True)
    fifth = pd.qcut(table["prediction"].rank(method="first"), 5, labels=False)
    return table.assign(truth=test[task.target], fifth=fifth)


def peer_bounds(task: Task, most_rows: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder, cpu_clock():
        predictor = TabularPredictor(
            task.target, "quantile", quantile_levels=[0.05, 0.95], path=folder, verbosity=0
        ).fit(
            _sample(typed(task, "train"), most_rows),
            hyperparameters={"GBM": {}},
            num_bag_folds=5,
            num_cpus=1,
            time_limit=PEER_SECONDS,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        return predictor.predict(typed(task, "test")).set_axis(["lower", "upper"], axis=1)


def width_at(bounds: pd.DataFrame, truth: pd.Series, coverage: float) -> float:
    """Return the mean width at this coverage, by a factor or by a margin: the narrower."""
    half = ((bounds["upper"] - bounds["lower"]) / 2).abs().clip(lower=1e-12)
    miss = (truth - (bounds["upper"] + bounds["lower"]) / 2).abs()
    scaled = half * np.quantile(miss / half, coverage)
    padded = (half + np.quantile(miss - half, coverage)).clip(lower=0)
    return 2 * min(scaled.mean(), padded.mean())


def line(task: Task, most_rows: int) -> list[object]:
    ours, peer = (
        pd.concat([bounds(split, most_rows) for split in task.splits(SPLITS)], ignore_index=True)
        for bounds in (our_bounds, peer_bounds)
    )
    inside = ours["truth"].between(ours["lower"], ours["upper"])
    fifths = " ".join(f"{100 * share:.0f}" for share in inside.groupby(ours["fifth"]).mean())
    stated = ours["truth"].between(peer["lower"], peer["upper"]).mean()
    ratio = (ours["upper"] - ours["lower"]).mean() / width_at(peer, ours["truth"], inside.mean())
    return [task.name, len(ours), 100 * inside.mean(), fifths, 100 * stated, ratio]


def _sample(frame: pd.DataFrame, most: int) -> pd.DataFrame:
    return frame.sample(min(most, len(frame)), random_state=0)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--rows", type=int, default=30_000, help="train on at most this many")
    arguments = parser.parse_args(argv)
    tasks = [task for folder in arguments.tasks for task in Task.find(folder)]
    print_table(
        ["Task", "Test rows", "Covered, %", "In each fifth", "AutoGluon's, %", "Width, to its"],
        (
            line(task, arguments.rows)
            for task in tasks
            if task.problem == "regression" and not task.time_column
        ),
    )


if __name__ == "__main__":
    main()
