"""XGBoost."""

from typing import Any

from autogluon.tabular import models

from ml4_assets.model.boosters import XGBoost
from ml4_assets.model.scorers import Scorer
from ml4_assets.steps.target import problem_type
from ml4_assets.training.families.adapter import AsGiven, AutoGluonFamily, unless_among
from ml4_assets.training.family import FitTask, Params

_IN_LOGS = ("count:poisson", "reg:gamma", "reg:tweedie")
_ERRORS = ("squarederror", "squaredlogerror", "absoluteerror", "pseudohubererror", "quantileerror")
_OBJECTIVES = {
    "regression": (*(f"reg:{error}" for error in _ERRORS), *_IN_LOGS),
    "binary": ("binary:logistic",),
    "multiclass": ("multi:softprob",),
}


class XGB(AsGiven, models.XGBoostModel):  # type: ignore[misc]
    pass


class XGBoostFamily(AutoGluonFamily):
    members = ({"ag.early_stop": 30, "colsample_bytree": 0.5, "max_bin": 64},)
    stops_early = True
    model_class = XGB
    rounds_key = "n_estimators"

    def refusal(self, params: Params, n_classes: int) -> str | None:
        if isinstance(params.get("quantile_alpha"), list):
            return "a list for quantile_alpha, where a member predicts one value"
        return (
            unless_among("objective", params.get("objective"), _OBJECTIVES[problem_type(n_classes)])
            or unless_among("booster", params.get("booster"), ["gbtree"])
            or unless_among("multi_strategy", params.get("multi_strategy"), ["one_output_per_tree"])
        )

    def settings(self, task: FitTask) -> Params:
        if not task.power or "objective" in task.params:
            return task.params
        if task.power == 1:
            return {"objective": "count:poisson", "eval_metric": "poisson-nloglik", **task.params}
        tweedie = {"objective": "reg:tweedie", "tweedie_variance_power": task.power}
        return {**tweedie, "eval_metric": f"tweedie-nloglik@{task.power}", **task.params}

    def constraints(self, signs: tuple[int, ...]) -> Params:
        return {"monotone_constraints": signs}

    def scorer(self, model: Any, task: FitTask) -> Scorer:
        best = model.model.get_booster()[: model.params_trained.get(self.rounds_key)]
        return XGBoost(bytes(best.save_raw()), model.model.objective in _IN_LOGS)
