"""One row and a batch, against a persisted 5-fold AutoGluon bag, on each task."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import cycle, islice
from statistics import median

import numpy as np
import pandas as pd

import ml4_assets as ml4
from benchmarks.markdown import figure
from benchmarks.peers import typed
from benchmarks.speed.bags import persisted_bag
from benchmarks.speed.figures import Figure
from benchmarks.speed.trial import Trial
from benchmarks.tasks import Task
from benchmarks.timing import ROUNDS, forget_parsed_values, seconds
from ml4_assets.columns.frames import frame_columns
from ml4_assets.model.trees import expect_much_work

PEER = "AutoGluon"
ROW_TARGETS = {"default": 30, "real_time": 30}
BATCH_TARGETS = {"default": 5, "real_time": 5}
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


def _features(model: ml4.Model, rows: pd.DataFrame) -> None:
    model.engineer(model.intake.typed(frame_columns(rows, model.input_names)))


def time_task(task: Task, trial: Trial) -> pd.DataFrame:
    """Return each system's seconds for a row, alone and in a batch, and our disagreement."""
    share, models = trial.share, [trial.model(task, preset) for preset in ROW_TARGETS]
    test = share(task.read("test")).drop(columns=task.target)
    bag = persisted_bag(task, share(typed(task, "train")))
    peer = bag.predict if task.problem == "regression" else bag.predict_proba
    peer_test = share(typed(task, "test")).drop(columns=task.target)

    peer(peer_test.head(1))  # neither side is charged for what its first call sets up
    for model in models:
        model.score(test.head(2_000))
    *batches, features = trial.least(
        partial(_batch_trial, peer, peer_test),
        *(partial(_batch_trial, model.score, test) for model in models),
        partial(_batch_trial, partial(_features, models[0]), test),
        patience=8,
    )
    few = test.head(ROUNDS * ROWS_A_ROUND)
    rows = trial.least(
        _row_trial(peer, [peer_test.iloc[i : i + 1] for i in range(len(few))]),
        *(_row_trial(model.predict_one, few.to_dict("records")) for model in models),
    )
    gaps = [np.nan, *(disagreement(model, few) for model in models)]
    found = {"row": rows, "batch": batches, "gap": gaps, "features": features / batches[1]}
    return pd.DataFrame(found, [PEER, *ROW_TARGETS])


def measure(trial: Trial) -> Iterator[Figure]:
    expect_much_work()  # as in a process that has scored for a moment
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
    worst = (ratios := by_task["A batch, `default`"]).idxmin()
    ours, peer = (f"{figure(1 / batch.at[worst, who])} rows/s" for who in ("default", PEER))
    yield Figure.speed_up(f"A batch, `default`, at worst ({worst})", ours, peer, ratios[worst], 1)
    by_task["Features' share of a `default` batch"] = found["features"].unstack()["default"]
    for preset in ROW_TARGETS:
        name = f"Widest gap between `predict_one` and a batch, `{preset}`"
        yield Figure.limit(name, gap[preset].max(skipna=False), TOLERANCE)
    table = pd.DataFrame(by_task).reset_index(names="Task")
    trial.appendices.append((list(table), table.to_numpy().tolist()))
