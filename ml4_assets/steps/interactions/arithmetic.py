"""Arithmetic on two columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml4_assets.columns import Columns, Floats, finite
from ml4_assets.config.stateful import Operator
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced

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
        overflowed = [
            name
            for name, values in self._compute(columns).items()
            if np.any(np.isfinite(values) & np.isnan(finite(values)))
        ]
        if overflowed:
            self.degrade("some results overflow float32 and count as missing", overflowed)

    def transform(self, columns: Columns) -> Produced:
        return {name: finite(values) for name, values in self._compute(columns).items()}

    def _compute(self, columns: Columns) -> dict[str, Floats]:
        with np.errstate(all="ignore"):
            return {
                f"{left}_{op}_{right}": _numbers(_OPERATORS[op](columns[left], columns[right]))
                for left, op, right in self.terms
            }


def _numbers(results: NDArray[Any]) -> Floats:
    return np.asarray(results / np.timedelta64(1, "s")) if results.dtype.kind == "m" else results
