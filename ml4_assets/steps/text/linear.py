"""A linear model's reading of the text, for other models to build on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml4_assets.columns import Columns, Floats, Ints
from ml4_assets.recipe import Output
from ml4_assets.steps.base import Produced
from ml4_assets.steps.relative import RelativeStep
from ml4_assets.steps.target import Target, slot_names
from ml4_assets.steps.text.bags import Sparse
from ml4_assets.steps.text.terms import TfIdf, Unit

Coefficients = NDArray[np.float32]

_MAX_TERMS = 50_000
_MAX_ITERATIONS = 20
_TOLERANCE = 0.02


@dataclass(kw_only=True)
class TextLinear(RelativeStep):
    """`<COL>_LINEAR`, or `<COL>_LINEAR_<slot>` per class: a ridge regression on TF-IDF.

    One model may read several columns. Its output is then `POOLED_TEXT_LINEAR`.
    """

    kind = "text_linear"

    columns: dict[str, Unit]
    n_classes: int = 0
    penalty: float = 3

    def outputs(self) -> list[Output]:
        first, *others = self.columns
        names = slot_names(f"{'POOLED_TEXT' if others else first}_LINEAR", self.n_classes)
        return [Output(name=name, sources=tuple(self.columns)) for name in names]

    def fit(self, columns: Columns, y: Target) -> None:
        self.tfidfs_ = {
            name: TfIdf(columns.levels(name), unit, _MAX_TERMS)
            for name, unit in self.columns.items()
        }
        blocks = [tfidf.weigh(columns.levels(name)) for name, tfidf in self.tfidfs_.items()]
        self.coefficients_, self.intercepts_ = _ridge(blocks, y.slots().T, self.penalty)
        if all(tfidf.is_empty for tfidf in self.tfidfs_.values()):
            self.degrade("no two texts have words in common")

    def transform(self, columns: Columns) -> Produced:
        scores = list(self.intercepts_)
        for (name, tfidf), weights in zip(self.tfidfs_.items(), self.coefficients_, strict=True):
            column = columns.levels(name)
            held, products = column.compact(), tfidf.products(column, weights)
            scores = [s + held.numbers(p, 0) for s, p in zip(scores, products, strict=True)]
        return dict(zip(self._output_names, scores, strict=True))


def _ridge(
    blocks: list[tuple[Sparse, Ints]], slots: Floats, penalty: float
) -> tuple[list[Coefficients], Floats]:
    """Fit all slots in one run of conjugate gradients, multiplying each distinct text once.

    A block is one column's vectors, one per distinct text, and the vector that each row holds.
    The design matrix is ``rows @ values``, which is never built.
    """
    from scipy import sparse
    from scipy.sparse.linalg import LinearOperator, cg

    values = sparse.block_diag([vectors for vectors, _ in blocks], format="csr")
    values.eliminate_zeros()
    rows = sparse.hstack([_indicator(codes, v.shape[0]) for v, codes in blocks], format="csr")
    values_t, rows_t = values.T, rows.T
    shape = (values.shape[1], slots.shape[1])

    def correlate(scores: Coefficients) -> Coefficients:
        # Centring the scores fits an intercept that is not penalised.
        return np.ravel(values_t @ (rows_t @ (scores - scores.mean(axis=0))))

    def normal(flat: Coefficients) -> Coefficients:
        return correlate(rows @ (values @ flat.reshape(shape))) + penalty * flat

    # Standardised, so that float32 holds a target of any size.
    means, scale = slots.mean(axis=0), slots.std() or 1
    wanted = correlate(((slots - means) / scale).astype(np.float32))
    system = LinearOperator((wanted.size, wanted.size), normal, dtype=np.float32)
    solved = cg(system, wanted, rtol=_TOLERANCE, maxiter=_MAX_ITERATIONS)[0].reshape(shape)
    intercepts = means - scale * (rows @ (values @ solved)).mean(axis=0)
    ends = np.cumsum([vectors.shape[1] for vectors, _ in blocks])
    return np.split((solved * scale).astype(np.float32), ends[:-1]), intercepts


def _indicator(codes: Ints, n_values: int) -> Sparse:
    from scipy.sparse import csr_array

    present = np.flatnonzero(codes >= 0)
    ones = np.ones(len(present), dtype=np.float32)
    return csr_array((ones, (present, codes[present])), shape=(len(codes), n_values))
