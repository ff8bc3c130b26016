"""CatBoost."""

from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from autogluon.tabular import models
from catboost import CatBoostError

from ml4_assets.model.boosters import CatBoost
from ml4_assets.model.scorers import Scorer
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
        if not task.power or task.params.keys() & {"loss_function", "objective"}:
            return task.params
        loss = "Poisson" if task.power == 1 else f"Tweedie:variance_power={task.power}"
        return {"loss_function": loss, "eval_metric": loss, **task.params}

    def scorer(self, model: Any, task: FitTask) -> Scorer:
        in_logs = model.model.get_all_params()["loss_function"].startswith(_IN_LOGS)
        with TemporaryDirectory() as folder:
            model.model.save_model(path := Path(folder) / "model.cbm")
            return CatBoost(path.read_bytes(), bool(task.train.y.n_classes), in_logs)
