"""Non-negative factors of lists of weighted tokens."""

import warnings
from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.text.bags import Bags, Sparse, as_levels, tokens_of
from ml4_assets.steps.text.block import BlockStep, Vectors, activations, some_values
from ml4_assets.steps.vocabulary import Vocabulary

_FITTED_VALUES = 10_000


@dataclass(kw_only=True)
class WeightedToken(BlockStep):
    """`<COL>_WT_<i>`: a list's weight on each NMF factor. Negative weights count as 0."""

    kind = "weighted_token"
    suffix = "WT"

    separator: str = ","

    def fit(self, columns: Columns) -> None:
        from sklearn.decomposition import NMF
        from sklearn.exceptions import ConvergenceWarning

        bags = self._bags(some_values(columns.levels(self.column), _FITTED_VALUES))
        self.vocabulary_ = Vocabulary(as_levels(bags))
        weights = self._matrix(bags)
        self.factors_ = np.zeros((self.vocabulary_.size, 0))
        if not weights.nnz:
            self.degrade(f"{self.column!r} holds no token with a positive weight")
            return
        rank = min(self.width, len(bags), len(self.vocabulary_.keys))
        model = NMF(rank, solver="mu", beta_loss="kullback-leibler", max_iter=60, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            factors = model.fit(weights / weights.max()).components_.T
        self.factors_ = np.ascontiguousarray(factors / np.maximum(factors.sum(axis=0), 1e-12))

    def encode(self, column: Levels) -> Vectors:
        return activations(self._matrix(self._bags(column)), self.factors_)

    def _bags(self, column: Levels) -> Bags:
        return tokens_of(column.values, self.separator, weighted=True).held_by(column)

    def _matrix(self, bags: Bags) -> Sparse:
        from scipy.sparse import csr_array

        positions = self.vocabulary_.locate(as_levels(bags))
        matrix = csr_array(
            (bags.weights.clip(0, 1e30), positions, bags.starts),
            shape=(len(bags), self.vocabulary_.size),
            copy=True,
        )
        matrix.eliminate_zeros()
        return matrix
