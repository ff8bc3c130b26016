"""CatBoost, whose trees are kept as plain arrays unless they need its own category statistics."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np
from autogluon.tabular import models
from catboost import CatBoostError, Pool

from ml4_assets.model.boosters import CatBoost, coded_frame
from ml4_assets.model.scorers import Scorer
from ml4_assets.model.symmetric_trees import MOST_LEVELS, SymmetricTrees
from ml4_assets.steps.base import TrainingRows
from ml4_assets.steps.target import problem_type
from ml4_assets.training.families.adapter import AsGiven, AutoGluonFamily, unless_among
from ml4_assets.training.family import FitTask, Fitted, Params

_IN_LOGS = ("Poisson", "Tweedie")
_LOSSES = {
    "regression": ("RMSE", "MAE", "MAPE", "Huber", "Lq", "Quantile", "Expectile", *_IN_LOGS),
    "binary": ("Logloss", "CrossEntropy"),
    "multiclass": ("MultiClass",),
}
# Each fit installs CatBoost's one logger and interrupt handler, and prints a complaint if it
# finds another's there.
_ONE_AT_A_TIME = Lock()


class CAT(AsGiven, models.CatBoostModel):  # type: ignore[misc]
    takes_categories = True


class CatBoostFamily(AutoGluonFamily):
    members = (
        {"ag.early_stop": 30, "learning_rate": 0.12, "border_count": 64, "max_ctr_complexity": 1},
    )
    stops_early = True
    model_class = CAT
    rounds_key = "iterations"
    library_errors = (CatBoostError,)

    def refusal(self, params: Params, n_classes: int) -> str | None:
        loss = params.get("loss_function", params.get("objective"))
        name = loss and str(loss).partition(":")[0]
        return unless_among("loss function", name, _LOSSES[problem_type(n_classes)])

    def fit(self, task: FitTask) -> Fitted:
        with _ONE_AT_A_TIME:
            return super().fit(task)

    def settings(self, task: FitTask) -> Params:
        settings = dict(task.params)
        if task.power and not settings.keys() & {"loss_function", "objective"}:
            loss = "Poisson" if task.power == 1 else f"Tweedie:variance_power={task.power}"
            settings = {"loss_function": loss, "eval_metric": loss, **settings}
        if isinstance(patience := settings.get("ag.early_stop"), int):
            # AutoGluon stops from a callback, to which CatBoost copies every earlier round's loss.
            settings |= {"ag.early_stop": None, "early_stopping_rounds": patience}
        return settings

    def scorer(self, model: Any, task: FitTask) -> Scorer:
        settings, rows = model.model.get_all_params(), task.train
        in_logs, classifies = settings["loss_function"].startswith(_IN_LOGS), rows.y.n_classes > 0
        with TemporaryDirectory() as folder:
            path = Path(folder) / "model"
            if _is_plain(settings, rows):
                model.model.save_model(path, "json", pool=_every_level(rows))
                return _symmetric_trees(json.loads(path.read_text()), rows, in_logs)
            model.model.save_model(path)
            return CatBoost(path.read_bytes(), classifies, in_logs)


def _is_plain(settings: Params, rows: TrainingRows) -> bool:
    """Whether the trees are symmetric, and test only thresholds and single levels."""
    most_levels = max((len(np.unique(rows.matrix[:, i])) for i in rows.codes), default=0)
    return bool(
        settings["grow_policy"] == "SymmetricTree"
        and settings["depth"] <= MOST_LEVELS
        and settings.get("nan_mode", "Min") == "Min"
        and most_levels <= settings.get("one_hot_max_size", 0)
    )


def _every_level(rows: TrainingRows) -> Pool | None:
    """Return rows that hold every level, since a model knows levels only by their hashes."""
    if not rows.codes:
        return None
    levels = np.unique(rows.matrix[:, rows.codes])[:, np.newaxis]
    frame = coded_frame(levels.repeat(rows.matrix.shape[1], axis=1), rows.codes)
    return Pool(frame, cat_features=list(rows.codes))


def _symmetric_trees(document: Any, rows: TrainingRows, in_logs: bool) -> SymmetricTrees:
    trees, (scale, bias) = document["oblivious_trees"], document["scale_and_bias"]
    numbers = [i for i in range(rows.matrix.shape[1]) if i not in rows.codes]
    hashes = document["features_info"].get("cat_features_hash", [])
    level_of = {entry["hash"] % 2**32: int(entry["value"]) for entry in hashes}

    def test(split: Any) -> tuple[int, float, float]:
        if split["split_type"] == "FloatFeature":
            return numbers[split["float_feature_index"]], split["border"], np.inf
        level = level_of[split["value"] % 2**32]
        return rows.codes[split["cat_feature_index"]], level - 0.5, level + 0.5

    depth = max(1, *(len(tree["splits"] or ()) for tree in trees))
    # A shallower tree is filled out with test 0, which no row passes.
    numbered, tests = {(0, np.inf, np.inf): 0}, np.zeros((depth, len(trees)), dtype=np.intp)
    values, sizes = np.zeros((len(bias), len(trees), 2**depth)), np.zeros((len(trees), 2**depth))
    for number, tree in enumerate(trees):
        for level, split in enumerate(tree["splits"] or ()):
            tests[level, number] = numbered.setdefault(test(split), len(numbered))
        leaves = np.reshape(tree["leaf_values"], (-1, len(bias))).T
        values[:, number, : leaves.shape[1]] = scale * leaves
        sizes[number, : leaves.shape[1]] = tree["leaf_weights"]
    columns, lows, highs = np.array(list(numbered), dtype=np.float32).T
    fills = np.full(rows.matrix.shape[1], -np.inf, dtype=np.float32)
    fills[list(rows.codes)] = -1
    return SymmetricTrees(
        columns=columns.astype(np.intp),
        lows=lows.copy(),
        highs=highs.copy(),
        fills=fills,
        tests=tests,
        values=values,
        sizes=sizes,
        bias=np.array(bias, dtype=float),
        classifies=rows.y.n_classes > 0,
        in_logs=in_logs,
    )
