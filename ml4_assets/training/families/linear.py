"""Ridge and logistic regression."""

from typing import Any

import numpy as np
from autogluon.tabular import models

from ml4_assets.model.scorers import Linear, Scorer
from ml4_assets.planning.portfolio import LINEAR
from ml4_assets.training.families.adapter import AsGiven, AutoGluonFamily
from ml4_assets.training.family import FitTask, Params


class LR(AsGiven, models.LinearModel):  # type: ignore[misc]
    def _fit(self, X: Any, **arguments: Any) -> None:
        """Refit without any constrained column whose coefficient takes the wrong sign."""
        signs = np.array(self.params_aux.get("signs", [0] * X.shape[1]))
        while True:
            super()._fit(X=X, **arguments)
            wrong = X.columns[(np.atleast_2d(self.model.coef_) * signs < 0).any(axis=0)]
            if not X[wrong].to_numpy().any():
                self.model.coef_[..., X.columns.isin(wrong)] = 0
                return
            X = X.assign(**dict.fromkeys(wrong, np.float32(0)))


class LinearFamily(AutoGluonFamily):
    members = (LINEAR,)
    scaled = True
    model_class = LR

    def constraints(self, signs: tuple[int, ...]) -> Params:
        return {"ag.signs": list(signs)}

    def scorer(self, model: Any, task: FitTask) -> Scorer:
        return Linear(
            np.atleast_2d(model.model.coef_).astype(np.float64),
            np.atleast_1d(model.model.intercept_).astype(np.float64),
            logistic=bool(task.train.y.n_classes),
        )
