"""Arithmetic on two columns."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from ml4_assets.columns import Columns, Floats, finite
from ml4_assets.config.features import Operator
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced, by_name

_OPERATORS = {"PL": np.add, "MI": np.subtract, "DI": np.divide, "MU": np.multiply}

Term = tuple[str, Operator, str]


@dataclass(kw_only=True)
class Arithmetic(LabelFreeStep):
    """`<A>_PL_<B>`, `_MI_`, `_DI_` and `_MU_`. Division by zero and overflow give missing.

    The difference of two dates is in seconds.
    """

    kind = "interactions"
    leakage = Leakage.ROW_LOCAL

    terms: tuple[Term, ...]

    def outputs(self) -> list[Output]:
        return [Output(name="_".join(term), sources=(term[0], term[2])) for term in self.terms]

    def fit(self, columns: Columns) -> None:
        results = self._compute(columns)
        lost = np.any(np.isfinite(results) & np.isnan(finite(results)), axis=1)
        if overflowed := list(compress(self._output_names, lost)):
            self.degrade("some results overflow float32 and count as missing", overflowed)

    def transform(self, columns: Columns) -> Produced:
        return dict(by_name(self._output_names, finite(self._compute(columns))))

    @np.errstate(all="ignore")
    def _compute(self, columns: Columns) -> Floats:
        results, cells = np.empty((len(self.terms), columns.n_rows)), dict(columns.items())
        for (left, op, right), row in zip(self.terms, results, strict=False):
            if cells[left].dtype.kind == "M":
                row[:] = (cells[left] - cells[right]) / np.timedelta64(1, "s")
            else:
                _OPERATORS[op](cells[left], cells[right], row)
        return results
