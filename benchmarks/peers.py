"""The systems we compare with. Each gets one core and 5 folds, and is told the column roles."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from unittest import mock

import pandas as pd
from autogluon.tabular import TabularPredictor
from autogluon.tabular.configs.hyperparameter_configs import get_hyperparameter_config
from autogluon.tabular.configs.presets_configs import tabular_presets_dict
from skrub import TableVectorizer

from benchmarks.tasks import Task

TIME_LIMIT = 300


@dataclass(frozen=True)
class Outcome:
    error: float
    reported: float
    cpu_seconds: float
    cut_short: bool = False


def typed(task: Task, part: str) -> pd.DataFrame:
    """Say through dtypes what ``task.json`` says, which is how the peers take roles."""
    frame = task.read(part).drop(columns=[task.group_column] if task.group_column else [])
    for name in task.dates:
        parsed = pd.to_datetime(frame[name], format=task.date_formats.get(name), utc=True)
        frame[name] = parsed.dt.tz_localize(None)
    for name in task.categorical:
        frame[name] = frame[name].astype(str).where(frame[name].notna(), None).astype(object)
    return frame


def prep_features() -> dict[str, object]:
    """Return the feature generators of ``best_quality_v150``, without its tuned settings."""
    portfolio = tabular_presets_dict["best_quality_v150"]["hyperparameters"]
    first = get_hyperparameter_config(portfolio)["GBM_PREP"][0]
    return {key: value for key, value in first.items() if key.startswith("ag.prep_params")}


@contextmanager
def cpu_clock() -> Iterator[None]:
    """Make time limits count CPU seconds, so that a busy machine cuts nobody short."""
    epoch = time.time()

    def now() -> float:
        return epoch + time.process_time()

    with (
        mock.patch("time.time", now),
        mock.patch("time.monotonic", time.process_time),
    ):
        yield


def fit_bag(task: Task, train: pd.DataFrame, folder: str, **arguments: object) -> TabularPredictor:
    return TabularPredictor(
        task.target, task.problem, eval_metric=task.metric, path=folder, verbosity=0
    ).fit(
        train,
        num_bag_folds=5,
        num_cpus=1,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        **arguments,
    )


def autogluon(task: Task, *, vectorize: bool = False, **arguments: object) -> Outcome:
    train, test = typed(task, "train"), typed(task, "test")
    labels = test.pop(task.target)
    arguments = {"time_limit": TIME_LIMIT, **arguments}
    started = time.process_time()
    if vectorize:
        vectorizer, target = TableVectorizer(), train.pop(task.target)
        train = vectorizer.fit_transform(train).assign(**{task.target: target})
    with tempfile.TemporaryDirectory() as folder, cpu_clock():
        predictor = fit_bag(task, train, folder, **arguments)
        spent = time.process_time() - started
        test = vectorizer.transform(test) if vectorize else test
        score = predictor.predict if task.problem == "regression" else predictor.predict_proba
        reported = task.as_error(predictor.leaderboard()["score_val"].max())
        # Each fold is given four fifths of an even share of the limit.
        cut_short = spent > 0.7 * arguments["time_limit"]
        return Outcome(task.error(labels, score(test)), reported, spent, cut_short)


PEERS: dict[str, Callable[..., Outcome]] = {
    "stock": partial(autogluon, hyperparameters={"GBM": {}}),
    "skrub": partial(autogluon, hyperparameters={"GBM": {}}, vectorize=True),
    "gbm_prep": partial(autogluon, hyperparameters={"GBM_PREP": prep_features()}),
    "catboost": partial(autogluon, hyperparameters={"GBM": {}, "CAT": {}}),
    "best_quality": partial(autogluon, presets="best_quality_v150"),
}
