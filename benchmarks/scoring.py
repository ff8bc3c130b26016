"""Scoring speed against a persisted 5-fold AutoGluon bag, on one core.

python -m benchmarks.scoring TASKS [NAME ...]
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
from autogluon.tabular import TabularPredictor
from threadpoolctl import threadpool_limits

import ml4_assets as ml4
from benchmarks.ours import config
from benchmarks.peers import typed
from benchmarks.tasks import Task

PRESETS = ("default", "real_time")
ROWS = 40


def seconds(function: Callable, arguments: list) -> float:
    """Return the median CPU time of a call, after one to warm up."""
    function(arguments[0])
    spent = []
    for argument in arguments:
        started = time.process_time()
        function(argument)
        spent.append(time.process_time() - started)
    return median(spent)


def autogluon(task: Task) -> tuple[float, float]:
    test = typed(task, "test").drop(columns=task.target)
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(
            task.target, task.problem, eval_metric=task.metric, path=folder, verbosity=0
        ).fit(
            typed(task, "train"),
            hyperparameters={"GBM": {}},
            num_bag_folds=5,
            num_cpus=1,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        predictor.persist()
        score = predictor.predict if task.problem == "regression" else predictor.predict_proba
        return seconds(score, [test[i : i + 1] for i in range(ROWS)]), seconds(score, [test] * 2)


def ours(task: Task, preset: str) -> tuple[float, float]:
    """Return the time of a row and of a batch, having made sure that they agree."""
    test = task.read("test").drop(columns=task.target)
    model = ml4.fit(task.read("train"), config(task, preset).updated(training={"num_cpus": 1}))
    records = test.head(ROWS).to_dict("records")
    one = seconds(model.predict_one, records)
    alone = [list(model.predict_one(record).values())[-1] for record in records]
    np.testing.assert_allclose(alone, model.score(test).iloc[:ROWS, -1], rtol=1e-6, atol=1e-6)
    return one, seconds(model.score, [test] * 2)


def main() -> None:
    folder, *names = sys.argv[1:]
    print(
        "| Task | AutoGluon row, ms | " + " | ".join(f"{p} row | {p} batch" for p in PRESETS) + " |"
    )
    print("|---" * (2 + 2 * len(PRESETS)) + "|")
    table = []
    for task in Task.find(Path(folder)):
        if task.name in (names or [task.name]):
            theirs = np.array(autogluon(task))
            table.append([1e3 * theirs[0], *(r for p in PRESETS for r in theirs / ours(task, p))])
            print(f"| {task.name} | {' | '.join(f'{x:.1f}' for x in table[-1])} |", flush=True)
    print(f"| Median | {' | '.join(f'{x:.1f}' for x in np.median(table, axis=0))} |")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
