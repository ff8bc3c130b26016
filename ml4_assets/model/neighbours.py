"""Nearest neighbours: the one family whose state is its training matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ml4_assets.archive import stored
from ml4_assets.columns import Floats, Matrix
from ml4_assets.model.scorers import Scorer, by_slot


@stored("neighbours")
@dataclass(eq=False)
class Neighbours(Scorer):
    matrix: Matrix
    labels: Floats
    params: dict[str, Any]
    classifies: bool

    def predict(self, matrix: Matrix) -> Floats:
        ask = self._estimator.predict_proba if self.classifies else self._estimator.predict
        return by_slot(ask(matrix), len(matrix))

    @cached_property
    def _estimator(self) -> Any:
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

        estimator = KNeighborsClassifier if self.classifies else KNeighborsRegressor
        return estimator(**self.params).fit(self.matrix, self.labels)
