"""The systems we compare with. Each gets 5 folds and is told the task's column roles."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd
from autogluon.tabular import TabularPredictor
from autogluon.tabular.configs.hyperparameter_configs import get_hyperparameter_config
from autogluon.tabular.configs.presets_configs import tabular_presets_dict
from skrub import TableVectorizer

from benchmarks.tasks import Task

TIME_LIMIT = 1800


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


def autogluon(task: Task, cpus: int, *, models: dict, vectorize: bool = False) -> Outcome:
    train, test = typed(task, "train"), typed(task, "test")
    labels = test.pop(task.target)
    started, clock = time.process_time(), time.monotonic()
    if vectorize:
        vectorizer, target = TableVectorizer(), train.pop(task.target)
        train = vectorizer.fit_transform(train).assign(**{task.target: target})
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(
            task.target, task.problem, eval_metric=task.metric, path=folder, verbosity=0
        ).fit(
            train,
            hyperparameters=models,
            num_bag_folds=5,
            num_cpus=cpus,
            time_limit=TIME_LIMIT,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        spent, waited = time.process_time() - started, time.monotonic() - clock
        test = vectorizer.transform(test) if vectorize else test
        score = predictor.predict if task.problem == "regression" else predictor.predict_proba
        reported = task.as_error(predictor.leaderboard()["score_val"].max())
        return Outcome(task.error(labels, score(test)), reported, spent, waited > 0.8 * TIME_LIMIT)


PEERS: dict[str, Callable[[Task, int], Outcome]] = {
    "stock": partial(autogluon, models={"GBM": {}}),
    "skrub": partial(autogluon, models={"GBM": {}}, vectorize=True),
    "gbm_prep": partial(autogluon, models={"GBM_PREP": prep_features()}),
    "catboost": partial(autogluon, models={"GBM": {}, "CAT": {}}),
}
