"""LightGBM, whose trees may correct a linear model."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from autogluon.tabular import models
from lightgbm.basic import LightGBMError
from sklearn.linear_model import LogisticRegression, Ridge

from ml4_assets.model.boosters import LightGBM, LinearThenLightGBM
from ml4_assets.model.lightgbm_text import LOG_OBJECTIVES
from ml4_assets.model.member import OUTLYING_TAIL, Scaler
from ml4_assets.model.scorers import Linear, Scorer
from ml4_assets.planning.instruments import least_leaf_rows
from ml4_assets.planning.portfolio import BOOSTED, gbm_members
from ml4_assets.steps.target import problem_type
from ml4_assets.training.families.adapter import AsGiven, AutoGluonFamily, unless_among
from ml4_assets.training.family import FitTask, Params

# The L2 penalty of the linear start.
_PENALTY = 30
_SQUARED = ("regression", "regression_l2", "l2", "mean_squared_error", "mse", "rmse")
_ABSOLUTE = ("regression_l1", "l1", "mean_absolute_error", "mae")
_OBJECTIVES = {
    "regression": (*_SQUARED, *_ABSOLUTE, "huber", "fair", "mape", *LOG_OBJECTIVES),
    "binary": ("binary", "cross_entropy", "xentropy"),
    "multiclass": ("multiclass", "softmax"),
}
# LightGBM would take these for `objective`, which AutoGluon sets and which would win.
_OBJECTIVE_ALIASES = ("objective_type", "app", "application", "loss")


class GBM(AsGiven, models.LGBModel):  # type: ignore[misc]
    def generate_datasets(self, X: pd.DataFrame, X_val: pd.DataFrame | None, **rest: Any) -> Any:
        """Have boosting begin from the linear model's raw scores."""
        if start := self.params_aux["start"]:
            scaler, linear = start
            for key, frame in {"init_train": X, "init_val": X_val}.items():
                if frame is not None:
                    rest[key] = linear.raw(scaler.apply(frame.to_numpy())).squeeze()
        return super().generate_datasets(X=X, X_val=X_val, **rest)

    def _get_stopping_metric_internal(self) -> Any:
        """Stop on LightGBM's own deviance, for which AutoGluon has no metric."""
        name = self.params_aux.get("stop_on")
        return (name, name) if name else super()._get_stopping_metric_internal()


class LightGBMFamily(AutoGluonFamily):
    """Beyond LightGBM's own settings it takes `linear_start`, which follows smooth trends.

    With `linear_start: steady` it follows none in the parts of dates that move with time.
    """

    members = gbm_members(BOOSTED)
    stops_early = True
    model_class = GBM
    rounds_key = "num_boost_round"
    library_errors = (LightGBMError,)

    def refusal(self, params: Params, n_classes: int) -> str | None:
        objective = params.get("objective")
        for key in ("reg_sqrt", "linear_tree", "linear_trees", *_OBJECTIVE_ALIASES):
            if params.get(key):
                return f"{key}, which is not supported"
        if objective in LOG_OBJECTIVES and params.get("linear_start"):
            return f"linear_start and the objective {objective!r}, with a logarithm of its own"
        averages = {"rf", "random_forest"} & {
            params.get(key) for key in ("boosting", "boosting_type", "boost")
        }
        if params.get("linear_start") and (averages or params.get("sigmoid", 1) != 1):
            return "linear_start, which cannot go with a sigmoid or a random forest"
        return unless_among("objective", objective, _OBJECTIVES[problem_type(n_classes)])

    def settings(self, task: FitTask) -> Params:
        settings = {
            "deterministic": True,
            "force_col_wise": True,
            "min_data_in_leaf": least_leaf_rows(len(task.train.y)),
            **task.params,
        }
        if task.power and "objective" not in settings:
            objective = "poisson" if task.power == 1 else "tweedie"
            settings |= {"objective": objective, "tweedie_variance_power": task.power}
            settings |= {"ag.stop_on": objective, "linear_start": False}
        # AutoGluon keeps `ag.` keys from LightGBM, and hands them to the model in `params_aux`.
        start = settings.pop("linear_start", False)
        settings["ag.start"] = _linear_start(task, steady=start == "steady") if start else None
        if task.train.codes:
            settings["categorical_column"] = list(task.train.codes)
        return settings

    def constraints(self, signs: tuple[int, ...]) -> Params:
        # LightGBM smooths a leaf after it has bounded it, which can undo the bound.
        return {**super().constraints(signs), "path_smooth": 0}

    def scorer(self, model: Any, task: FitTask) -> Scorer:
        trees = LightGBM(_as_plain_sum(model.model.model_to_string()).encode())
        if start := model.params_aux["start"]:
            return LinearThenLightGBM(start[0], start[1], trees)
        return trees


def _linear_start(task: FitTask, *, steady: bool) -> tuple[Scaler, Linear] | None:
    rows, classifies = task.train, bool(task.train.y.n_classes)
    # A slope in a constrained column may be wrong. One in time stops where the scaler clips it.
    usable = np.equal(task.signs, 0) & ~(task.drifting & steady)
    usable[list(rows.codes)] = False
    if not usable.any():
        return None
    # A logarithm that is linear in a long-tailed column would explode along that tail.
    scaler = replace(Scaler.fit(rows.matrix, OUTLYING_TAIL), in_logs=task.in_logs)
    model = LogisticRegression(C=1 / _PENALTY) if classifies else Ridge(_PENALTY)
    model.fit(scaler.apply(rows.matrix)[:, usable], rows.y.values, rows.weights)
    intercepts = np.atleast_1d(model.intercept_).astype(np.float64)
    coefficients = np.zeros((len(intercepts), len(usable)))
    coefficients[:, usable] = model.coef_
    return scaler, Linear(coefficients, intercepts, logistic=classifies)


def _as_plain_sum(text: str) -> str:
    """Fold a forest's averaging and a sigmoid's slope into the leaves.

    LightGBM applies both to predictions and not to contributions, which then would not add up.
    """
    sigmoid = re.search(r"(?m)^objective=binary sigmoid:(.+)$", text)
    factor = float(sigmoid[1]) if sigmoid else 1
    if "\naverage_output\n" in text:
        per_round = re.findall(r"(?m)^num_tree_per_iteration=(\d+)$", text)[0]
        factor *= int(per_round) / text.count("\nTree=")
    if factor == 1 and "\naverage_output\n" not in text:
        return text

    def scaled(line: re.Match[str]) -> str:
        return line[1] + " ".join(repr(factor * float(value)) for value in line[2].split())

    text = re.sub(r"(?m)^((?:leaf|internal)_value=)(.*)$", scaled, text)
    text = re.sub(r"(?m)^(average_output|tree_sizes=.*)\n", "", text)
    return re.sub(r"(?m)^(objective=binary sigmoid:).+$", r"\g<1>1", text)
