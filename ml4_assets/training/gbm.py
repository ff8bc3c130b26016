"""The LightGBM family, whose members may start from a linear model or learn a log target."""

from typing import Any

import numpy as np
import pandas as pd
from autogluon.tabular import models
from sklearn.linear_model import LogisticRegression, Ridge

from ml4_assets.columns import Floats, Matrix
from ml4_assets.model.boosters import LightGBM, LinearThenLightGBM
from ml4_assets.model.log_target import Exponential, LogScale
from ml4_assets.model.member import OUTLYING_TAIL, Scaler
from ml4_assets.model.scorers import Linear, Scorer
from ml4_assets.planning.instruments import least_leaf_rows
from ml4_assets.splits.drift import drifts
from ml4_assets.steps.base import TrainingRows
from ml4_assets.training.fold import FoldRows
from ml4_assets.training.mixin import FoldLocalMixin
from ml4_assets.training.roster import Entrant

# The L2 penalty of the linear start.
_PENALTY = 30


class GBM(FoldLocalMixin, models.LGBModel):  # type: ignore[misc]
    rounds_key = "num_boost_round"

    _log: LogScale | None = None
    _start: tuple[Scaler, Linear] | None = None

    @classmethod
    def _settings(
        cls, entrant: Entrant, fold: FoldRows, features: tuple[str, ...], rows: TrainingRows
    ) -> dict[str, Any]:
        settings: dict[str, Any] = {
            "deterministic": True,
            "force_col_wise": True,
            "min_data_in_leaf": least_leaf_rows(len(rows.y)),
            **entrant.params,
            # AutoGluon keeps `ag.` keys from LightGBM, and hands them to `_fit` in `params_aux`.
            "ag.log_target": entrant.log_target,
        }
        if rows.codes:
            settings["categorical_column"] = list(rows.codes)
        if entrant.linear_start:
            # A slope in time would be extrapolated, and one in a constrained column may be wrong.
            usable = ~drifts(fold.train_columns.only(features), fold.train.isolation)
            usable &= [name not in fold.recipe.monotone for name in features]
            usable[list(rows.codes)] = False
            settings["ag.linear_columns"] = usable.tolist()
        return settings

    def _fit(
        self, X: pd.DataFrame, y: pd.Series, y_val: pd.Series | None = None, **rest: Any
    ) -> None:
        if self.params_aux["log_target"]:
            self._log = log = LogScale.of(y.to_numpy())
            y, y_val = (v if v is None else pd.Series(log.apply(v.to_numpy())) for v in (y, y_val))
        if any(usable := self.params_aux.get("linear_columns", ())):
            classifies = self.problem_type != "regression"
            self._start = _fit_linear(
                X.to_numpy(), y, rest.get("sample_weight"), usable, classifies
            )
        super()._fit(X=X, y=y, y_val=y_val, **rest)

    def generate_datasets(self, X: pd.DataFrame, X_val: pd.DataFrame | None, **rest: Any) -> Any:
        """Have boosting begin from the linear model's raw scores."""
        if self._start is not None:
            scaler, linear = self._start
            for key, frame in {"init_train": X, "init_val": X_val}.items():
                if frame is not None:
                    rest[key] = linear.raw(scaler.apply(frame.to_numpy())).squeeze()
        return super().generate_datasets(X=X, X_val=X_val, **rest)

    def scorer(self, rows: TrainingRows) -> Scorer:
        trees = LightGBM(self.model.model_to_string().encode())
        scorer = trees if self._start is None else LinearThenLightGBM(*self._start, trees)
        return scorer if self._log is None else Exponential.fit(scorer, self._log, rows)


def _fit_linear(
    matrix: Matrix, y: pd.Series, weights: Floats | None, usable: list[bool], classifies: bool
) -> tuple[Scaler, Linear]:
    scaler = Scaler.fit(matrix, OUTLYING_TAIL)
    model = LogisticRegression(C=1 / _PENALTY) if classifies else Ridge(_PENALTY)
    model.fit(scaler.apply(matrix)[:, usable], y, weights)
    intercepts = np.atleast_1d(model.intercept_).astype(np.float64)
    coefficients = np.zeros((len(intercepts), len(usable)))
    coefficients[:, usable] = model.coef_
    return scaler, Linear(coefficients, intercepts, logistic=classifies)
