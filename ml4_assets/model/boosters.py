"""Gradient boosters, kept in their libraries' native formats."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.archive import stored
from ml4_assets.ingest.columns import Floats
from ml4_assets.model.member import Scaler
from ml4_assets.model.scorers import Linear, Matrix, Scorer, by_slot, probabilities

# Below this, waking a thread pool costs more than the trees do.
_BATCH_ROWS = 200
_TREES_A_PASS = 24
# The models whose prediction is a sum of trees, as it is or as log-odds.
_PLAIN_OBJECTIVE = re.compile(
    rb"\nobjective=(regression|binary sigmoid:1|multiclass num_class:\d+)\nfeature_names"
)


@stored("lightgbm")
@dataclass(eq=False)
class LightGBM(Scorer):
    native: bytes

    def predict(self, matrix: Matrix, *, raw: bool = False) -> Floats:
        rows, booster = np.ascontiguousarray(matrix), self._booster
        if len(rows) < _BATCH_ROWS:
            return by_slot(booster.predict(rows, raw_score=raw, num_threads=1), len(rows))
        if not (objective := _PLAIN_OBJECTIVE.search(self.native)):
            return by_slot(booster.predict(rows, raw_score=raw), len(rows))
        # A few trees stay in the processor's caches and branch history, which halves the time.
        # Each pass copies every row, so a wide matrix gets fewer passes.
        n_trees = max(_TREES_A_PASS, rows.shape[1] // 3)
        step = max(n_trees // booster.num_model_per_iteration(), 4)
        starts = range(0, booster.current_iteration(), step)
        summed = sum(booster.predict(rows, start, step, raw_score=True) for start in starts)
        scores = by_slot(np.asarray(summed), len(rows))
        return scores if raw or objective[1] == b"regression" else probabilities(scores)

    def contributions(self, matrix: Matrix) -> Floats:
        return _by_column(self._booster.predict(matrix, pred_contrib=True), matrix)

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.native.decode())


@stored("linear_then_lightgbm")
@dataclass(eq=False)
class LinearThenLightGBM(Scorer):
    """Trees that add to a linear model's raw scores."""

    scaler: Scaler
    linear: Linear
    trees: LightGBM

    def predict(self, matrix: Matrix) -> Floats:
        start = self.linear.raw(self.scaler.apply(matrix))
        return self.linear.link(start + self.trees.predict(matrix, raw=True))

    def contributions(self, matrix: Matrix) -> Floats:
        start = self.linear.contributions(self.scaler.apply(matrix))
        return start + self.trees.contributions(matrix)


@stored("xgboost")
@dataclass(eq=False)
class XGBoost(Scorer):
    native: bytes

    def predict(self, matrix: Matrix) -> Floats:
        return by_slot(self._booster.inplace_predict(matrix), len(matrix))

    def contributions(self, matrix: Matrix) -> Floats:
        import xgboost

        return _by_column(
            self._booster.predict(xgboost.DMatrix(matrix), pred_contribs=True), matrix
        )

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(self.native))


@stored("catboost")
@dataclass(eq=False)
class CatBoost(Scorer):
    native: bytes
    classifies: bool

    def predict(self, matrix: Matrix) -> Floats:
        wanted = "Probability" if self.classifies else "RawFormulaVal"
        return by_slot(self._model.predict(self._pool(matrix), wanted), len(matrix))

    def contributions(self, matrix: Matrix) -> Floats:
        shares = self._model.get_feature_importance(self._pool(matrix), type="ShapValues")
        return _by_column(shares, matrix)

    def _pool(self, matrix: Matrix) -> Any:
        import catboost

        codes = self._model.get_cat_feature_indices()
        return catboost.Pool(coded_frame(matrix, codes) if codes else matrix, cat_features=codes)

    @cached_property
    def _model(self) -> Any:
        import catboost

        return catboost.CatBoost().load_model(blob=self.native)


def coded_frame(matrix: Matrix, codes: list[int] | tuple[int, ...]) -> pd.DataFrame:
    """Name columns by position, with integer categories, for the libraries that want a frame."""
    frame = pd.DataFrame(matrix, columns=[f"f{i}" for i in range(matrix.shape[1])], copy=False)
    categories = {f"f{i}": np.nan_to_num(matrix[:, i], nan=-1).astype(int) for i in codes}
    return frame.assign(**{name: pd.Categorical(v) for name, v in categories.items()})


def _by_column(shares: Floats, matrix: Matrix) -> Floats:
    return np.asarray(shares, dtype=np.float64).reshape(len(matrix), -1, matrix.shape[1] + 1)
