"""Latent topics of a string column."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.text.block import BlockStep, Vectors, some_values
from ml4_assets.steps.text.terms import TfIdf, Unit

_FITTED_VALUES = 10_000
_MAX_TERMS = 10_000


@dataclass(kw_only=True)
class Topics(BlockStep):
    """`<COL>_SVD_<i>`: the leading directions of the TF-IDF of words or of character runs."""

    kind = "text"
    suffix = "SVD"

    unit: Unit = "words"

    def fit(self, columns: Columns) -> None:
        from sklearn.utils.extmath import randomized_svd

        values = some_values(columns.levels(self.column), _FITTED_VALUES)
        self.tfidf_ = TfIdf(values, self.unit, _MAX_TERMS)
        self.directions_ = np.zeros((self.tfidf_.size, 0), dtype=np.float32)
        if self.tfidf_.is_empty:
            self.degrade(f"no two values of {self.column!r} have {self.unit} in common")
            return
        vectors, _ = self.tfidf_.weigh(values)
        _, strengths, directions = randomized_svd(vectors, self.width, n_iter=2, random_state=0)
        # Past the matrix's rank a direction is rounding noise.
        self.directions_ = np.ascontiguousarray(directions[strengths > 1e-3 * strengths[0]].T)

    def encode(self, column: Levels) -> Vectors:
        topics: Vectors = self.tfidf_.weigh(column)[0] @ self.directions_
        return topics
