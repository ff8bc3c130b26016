"""The terms that some rows share, and each one's weight."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml4_assets.archive import stored
from ml4_assets.columns import Ints, Levels
from ml4_assets.steps import runs
from ml4_assets.steps.text.bags import Sparse
from ml4_assets.steps.text.terms import Unit, terms_of


@stored("tfidf")
class TfIdf:
    """Weighs the commonest terms of a column. A repeated string counts as one document."""

    keeps_marks = False
    """One stored by release 0.2 broke words at their vowel signs, and goes on doing so."""

    def __init__(self, column: Levels, unit: Unit, max_terms: int) -> None:
        terms = terms_of(column.values, unit, True).held_by(column)
        spread = np.bincount(terms.columns, minlength=len(terms.keys))
        kept = np.flatnonzero(spread > 1)
        kept = np.sort(kept[np.argsort(-spread[kept], kind="stable")[:max_terms]])
        self.unit, self.keeps_marks = unit, True
        # A last key of weight 0 gives every search a place to land.
        self.keys = np.append(terms.keys[kept], np.uint32(2**32 - 1))
        self.idf = np.append(1 + np.log((1 + len(terms)) / (1 + spread[kept])), 0).astype(
            np.float32
        )

    @property
    def size(self) -> int:
        return len(self.keys)

    @property
    def is_empty(self) -> bool:
        return self.size == 1

    def weigh(self, column: Levels) -> tuple[Sparse, Ints]:
        """Return a vector of unit length per value held, and each row's vector (-1 if missing)."""
        from scipy.sparse import csr_array

        weights, terms, starts = self._entries(column)
        vectors = csr_array((weights, terms, starts), shape=(len(starts) - 1, self.size))
        return vectors, column.compact().codes

    def products(self, column: Levels, coefficients: NDArray[np.float32]) -> list[NDArray[Any]]:
        """Multiply `weigh`'s vectors by a column per slot, with no SciPy: slots by values."""
        weights, terms, starts = self._entries(column)
        by_slot = coefficients.take(terms, axis=0).T * weights
        return [runs.sums(by_slot[slot], starts) for slot in range(len(by_slot))]

    def _entries(self, column: Levels) -> tuple[NDArray[Any], Ints, Ints]:
        terms = terms_of(column.values, self.unit, self.keeps_marks).held_by(column)
        found = self.keys.searchsorted(terms.keys)
        idf = self.idf.take(found)
        idf[self.keys.take(found) != terms.keys] = 0
        weights = terms.weights * idf.take(terms.columns)
        squares = runs.sums((weights * weights).astype(np.float64), terms.starts)
        lengths = np.sqrt(np.maximum(squares, 1.0)).astype(np.float32)
        weights /= lengths if len(terms) == 1 else lengths.repeat(np.diff(terms.starts))
        return weights, found.take(terms.columns), terms.starts
