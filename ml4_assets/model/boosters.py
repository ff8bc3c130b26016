"""Gradient boosters, kept in their libraries' native formats."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.archive import stored
from ml4_assets.columns import Floats, Matrix
from ml4_assets.model.lightgbm_text import LOG_OBJECTIVES, PlainBooster, read_booster
from ml4_assets.model.member import Scaler
from ml4_assets.model.scorers import Linear, Scorer, by_slot, rescaled

# Below this, waking a thread pool costs more than the trees do.
_BATCH_ROWS = 200
_IN_LOGS = re.compile(rf"\nobjective=({'|'.join(LOG_OBJECTIVES)})".encode())


@stored("lightgbm")
@dataclass(eq=False)
class LightGBM(Scorer):
    native: bytes

    def predict(self, matrix: Matrix, *, raw: bool = False) -> Floats:
        if plain := self._plain:
            sums = plain.trees.sums(matrix)
            return by_slot(sums if raw else plain.link(sums), len(matrix))
        # Always all the trees: a booster keeps one range of them, which its threads share.
        threads = {"num_threads": 1} if len(matrix) < _BATCH_ROWS else {}
        scores = self._booster.predict(np.ascontiguousarray(matrix), raw_score=raw, **threads)
        return by_slot(scores, len(matrix))

    def contributions(self, matrix: Matrix) -> Floats:
        plain = self._plain
        shares = plain.trees.shapley_values(matrix, plain.sizes) if plain else None
        if shares is None:
            shares = self._booster.predict(matrix, pred_contrib=True)
        return _by_column(shares, matrix, bool(_IN_LOGS.search(self.native, endpos=1_000)))

    @cached_property
    def _plain(self) -> PlainBooster | None:
        return read_booster(self.native.decode())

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
    in_logs: bool = False
    """Whether the trees add up to the logarithm of the prediction."""

    def predict(self, matrix: Matrix) -> Floats:
        return by_slot(self._booster.inplace_predict(matrix), len(matrix))

    def contributions(self, matrix: Matrix) -> Floats:
        import xgboost

        shares = self._booster.predict(xgboost.DMatrix(matrix), pred_contribs=True)
        return _by_column(shares, matrix, self.in_logs)

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(self.native))


@stored("catboost")
@dataclass(eq=False)
class CatBoost(Scorer):
    native: bytes
    classifies: bool
    in_logs: bool = False
    """Whether the trees add up to the logarithm of the prediction."""

    def predict(self, matrix: Matrix) -> Floats:
        value = "Exponent" if self.in_logs else "RawFormulaVal"
        wanted = "Probability" if self.classifies else value
        return by_slot(self._model.predict(self._pool(matrix), wanted), len(matrix))

    def contributions(self, matrix: Matrix) -> Floats:
        shares = self._model.get_feature_importance(self._pool(matrix), type="ShapValues")
        return _by_column(shares, matrix, self.in_logs)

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


def _by_column(shares: Floats, matrix: Matrix, in_logs: bool) -> Floats:
    table = np.asarray(shares, dtype=np.float64).reshape(len(matrix), -1, matrix.shape[1] + 1)
    return rescaled(table, np.exp) if in_logs else table
