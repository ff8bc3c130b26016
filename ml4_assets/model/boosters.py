"""Gradient boosters, kept in their libraries' native formats."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.archive import stored
from ml4_assets.ingest.columns import Floats
from ml4_assets.model.scorers import Matrix, Scorer, by_slot

# Below this, waking a thread pool costs more than the trees do.
_PARALLEL_ROWS = 200


@stored("lightgbm")
@dataclass(eq=False)
class LightGBM(Scorer):
    native: bytes

    def predict(self, matrix: Matrix) -> Floats:
        threads = 1 if len(matrix) < _PARALLEL_ROWS else 0
        rows = np.ascontiguousarray(matrix)
        return by_slot(self._booster.predict(rows, num_threads=threads), len(matrix))

    def contributions(self, matrix: Matrix) -> Floats:
        return _by_column(self._booster.predict(matrix, pred_contrib=True), matrix)

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.native.decode())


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
