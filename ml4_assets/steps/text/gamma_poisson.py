"""Topics of misspelt categories."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.text.block import BlockStep, Vectors, activations, some_values

_FITTED_VALUES = 3_000
_RUN_LENGTHS = (2, 4)
_SHAPE, _SCALE = 1.1, 1.0


@dataclass(kw_only=True)
class GammaPoisson(BlockStep):
    """`<COL>_GP_<i>`: how much of each topic of skrub's `GapEncoder` a spelling holds."""

    kind = "gamma_poisson"
    suffix = "GP"

    def fit(self, columns: Columns) -> None:
        from skrub import GapEncoder

        values = some_values(columns.levels(self.column), _FITTED_VALUES).strings()
        spelled = [value for value in values if len(value) >= _RUN_LENGTHS[0]]
        self.runs_: list[str] = []
        if len(spelled) < 2:
            self.degrade(f"{self.column!r} has too few spellings to find topics in")
            return
        encoder = GapEncoder(
            min(self.width, len(spelled)),
            ngram_range=_RUN_LENGTHS,
            gamma_shape_prior=_SHAPE,
            gamma_scale_prior=_SCALE,
            random_state=0,
        ).fit(pd.Series(spelled))
        self.runs_ = encoder.vocabulary.tolist()
        self.topics_ = np.ascontiguousarray(encoder.W_.T)

    def encode(self, column: Levels) -> Vectors:
        values = column.compact().values
        if not (self.runs_ and len(values)):
            return np.zeros((len(values), 0))
        return activations(self._counter.transform(values), self.topics_, _SHAPE, 1 / _SCALE)

    @cached_property
    def _counter(self) -> Any:
        from sklearn.feature_extraction.text import CountVectorizer

        return CountVectorizer(analyzer="char", ngram_range=_RUN_LENGTHS, vocabulary=self.runs_)
