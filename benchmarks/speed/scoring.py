"""One row and a batch, against a persisted 5-fold AutoGluon bag, on each task."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import cycle, islice
from statistics import median

import numpy as np
import pandas as pd

import ml4_assets as ml4
from benchmarks.markdown import figure
from benchmarks.ours import config
from benchmarks.peers import typed
from benchmarks.speed.bags import persisted_bag
from benchmarks.speed.figures import Figure
from benchmarks.speed.trial import Trial
from benchmarks.tasks import Task
from benchmarks.timing import ROUNDS, forget_parsed_values, seconds

PEER = "AutoGluon"
ROW_TARGETS = {"default": 10, "real_time": 30}
BATCH_TARGETS = {"default": 2, "real_time": 5}
ROWS_A_ROUND = 20
TOLERANCE = 1e-6


def disagreement(model: ml4.Model, rows: pd.DataFrame) -> float:
    """Return the widest gap between a row alone and in a batch: relative, for values above 1."""
    batch = model.score(rows).reset_index(drop=True)
    alone = pd.DataFrame(map(model.predict_one, rows.to_dict("records")))[batch.columns]
    if model.recipe.classes and (alone.pop("prediction") != batch.pop("prediction")).any():
        return np.inf
    return float(np.max(np.abs(alone - batch).to_numpy() / np.maximum(1, np.abs(batch.to_numpy()))))


def _row_trial(score: Callable, rows: Iterable) -> Callable[[], float]:
    """Each round takes new rows, as a service would get them."""
    coming = cycle(rows)

    def trial() -> float:
        forget_parsed_values()
        return median(seconds(score, row) for row in islice(coming, ROWS_A_ROUND))

    return trial


def _batch_trial(score: Callable, rows: pd.DataFrame) -> float:
    forget_parsed_values()
    return seconds(score, rows) / len(rows)


def time_task(task: Task, trial: Trial) -> pd.DataFrame:
    """Return each system's seconds for a row, alone and in a batch, and our disagreement."""

    def share(frame: pd.DataFrame) -> pd.DataFrame:
        n_rows = min(trial.sized(len(frame)), len(frame))
        return frame.sample(n_rows, random_state=0).sort_index()

    train, test = share(task.read("train")), share(task.read("test")).drop(columns=task.target)
    models = [
        ml4.fit(train, config(task, preset).updated(training={"num_cpus": 1}))
        for preset in ROW_TARGETS
    ]
    bag = persisted_bag(task, share(typed(task, "train")))
    peer = bag.predict if task.problem == "regression" else bag.predict_proba
    peer_test = share(typed(task, "test")).drop(columns=task.target)

    batches = trial.least(
        partial(_batch_trial, peer, peer_test),
        *(partial(_batch_trial, model.score, test) for model in models),
        patience=8,
    )
    few = test.head(ROUNDS * ROWS_A_ROUND)
    rows = trial.least(
        _row_trial(peer, [peer_test.iloc[i : i + 1] for i in range(len(few))]),
        *(_row_trial(model.predict_one, few.to_dict("records")) for model in models),
    )
    gaps = [np.nan, *(disagreement(model, few) for model in models)]
    return pd.DataFrame({"row": rows, "batch": batches, "gap": gaps}, [PEER, *ROW_TARGETS])


def measure(trial: Trial) -> Iterator[Figure]:
    found = pd.concat({task.name: time_task(task, trial) for task in trial.tasks})
    row, batch, gap = (found[name].unstack() for name in ("row", "batch", "gap"))
    by_task = {f"{PEER}, ms a row": 1e3 * row[PEER], f"{PEER}, rows/s": 1 / batch[PEER]}
    for what, spent, targets, show in (
        ("One row", row, ROW_TARGETS, lambda time: f"{figure(1e3 * time)} ms"),
        ("A batch", batch, BATCH_TARGETS, lambda time: f"{figure(1 / time)} rows/s"),
    ):
        peer = f"{PEER}: {show(spent[PEER].median())}"
        for preset, wanted in targets.items():
            ratios = by_task[f"{what}, `{preset}`"] = spent[PEER] / spent[preset]
            name = f"{what}, `{preset}`, median of {len(ratios)} tasks"
            yield Figure.speed_up(name, show(spent[preset].median()), peer, ratios.median(), wanted)
    for preset in ROW_TARGETS:
        name = f"Widest gap between `predict_one` and a batch, `{preset}`"
        yield Figure.limit(name, gap[preset].max(skipna=False), TOLERANCE)
    table = pd.DataFrame(by_task).reset_index(names="Task")
    trial.appendices.append((list(table), table.to_numpy().tolist()))
