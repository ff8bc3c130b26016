"""AutoGluon's neural network, which has no native form and so needs AutoGluon to score."""

import pickle
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ml4_assets.archive import stored
from ml4_assets.columns import Floats, Matrix
from ml4_assets.model.boosters import coded_frame
from ml4_assets.model.scorers import Scorer, by_slot


@stored("network")
@dataclass(eq=False)
class Network(Scorer):
    pickled: bytes
    codes: tuple[int, ...]

    def predict(self, matrix: Matrix) -> Floats:
        return by_slot(self._model.predict_proba(coded_frame(matrix, self.codes)), len(matrix))

    @cached_property
    def _model(self) -> Any:
        return pickle.loads(self.pickled)
