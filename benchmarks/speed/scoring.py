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
from benchmarks.speed.bags import bag_folder, persisted
from benchmarks.speed.figures import Figure
from benchmarks.speed.trial import Trial
from benchmarks.tasks import Task
from benchmarks.timing import ROUNDS, forget_parsed_values, seconds, timed
from ml4_assets.columns.frames import frame_columns
from ml4_assets.model.trees import expect_much_work

ROW_TARGET, BATCH_TARGET = 30, 5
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


def time_task(task: Task, trial: Trial) -> pd.Series:
    """Return each side's seconds for a row: alone, in a batch, and in the first after loading."""
    share, path = trial.share, trial.model_file(task)
    test = share(task.read("test")).drop(columns=task.target)
    peer_test = share(typed(task, "test")).drop(columns=task.target)
    folder = bag_folder(task, share(typed(task, "train")))
    persisted(folder)(peer_test.head(20))  # neither side is charged for its imports
    ml4.load(path).score(test.head(20))
    loading, (peer, model) = zip(timed(persisted, folder), timed(ml4.load, path), strict=True)
    batches = partial(_batch_trial, peer, peer_test), partial(_batch_trial, model.score, test)
    first = [batch() for batch in batches]
    features = partial(_batch_trial, partial(_features, model), test)
    *later, features = trial.least(*batches, features, patience=3)
    few = test.head(ROUNDS * ROWS_A_ROUND)
    rows = trial.least(
        _row_trial(peer, [peer_test.iloc[i : i + 1] for i in range(len(few))]),
        _row_trial(model.predict_one, few.to_dict("records")),
    )
    found = {"row": rows, "batch": later, "first": first}
    found["cold"] = np.divide(loading, len(test)) + first
    return pd.Series(
        {
            **{f"peer {what}": times[0] for what, times in found.items()},
            **{what: times[1] for what, times in found.items()},
            "features": features / later[1],
            "gap": disagreement(model, few),
        }
    )


def measure(trial: Trial) -> Iterator[Figure]:
    expect_much_work()  # as in a process that has scored for a moment
    found = pd.DataFrame({task.name: time_task(task, trial) for task in trial.tasks}).T
    by_task = {
        "AutoGluon, ms a row": 1e3 * found["peer row"],
        "AutoGluon, rows/s": 1 / found["peer batch"],
    }
    for title, what, wanted, show in (
        ("One row", "row", ROW_TARGET, lambda time: f"{figure(1e3 * time)} ms"),
        ("A batch", "batch", BATCH_TARGET, _rate),
        ("The first batch", "first", 1, _rate),
        ("Loading and the first batch", "cold", 1, _rate),
    ):
        ours, peer = found[what], found[f"peer {what}"]
        ratios = by_task[title] = peer / ours
        times = show(ours.median()), f"AutoGluon: {show(peer.median())}"
        name = f"{title}, `{trial.preset}`, median of {len(ratios)} tasks"
        yield Figure.speed_up(name, *times, ratios.median(), wanted)
        worst = ratios.idxmin()
        times = show(ours[worst]), show(peer[worst])
        yield Figure.speed_up(f"At worst ({worst})", *times, ratios[worst], 1)
    name = "Widest gap between `predict_one` and a batch"
    yield Figure.limit(name, found["gap"].max(skipna=False), TOLERANCE)
    by_task["Features' share of a batch"] = found["features"]
    table = pd.DataFrame(by_task).reset_index(names="Task")
    trial.appendices.append((list(table), table.to_numpy().tolist()))


def _rate(time: float) -> str:
    return f"{figure(1 / time)} rows/s"
