"""Missing numbers, filled."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced


@dataclass(kw_only=True)
class Impute(LabelFreeStep):
    """Fills missing numbers with the training median or mean. `<NUM>_MISSING` flags where."""

    kind = "impute"
    leakage = Leakage.UNSUPERVISED_FITTED

    columns: tuple[str, ...]
    flagged: tuple[str, ...] = ()
    strategy: Literal["median", "mean"] = "median"

    def outputs(self) -> list[Output]:
        return [
            *(Output(name=name, sources=(name,)) for name in self.columns),
            *(Output(name=f"{name}_MISSING", sources=(name,)) for name in self.flagged),
        ]

    def fit(self, columns: Columns) -> None:
        centre = np.median if self.strategy == "median" else np.mean
        self.fills_: dict[str, float] = {}
        for name in self.columns:
            present = columns[name][~np.isnan(columns[name])]
            self.fills_[name] = float(centre(present)) if len(present) else 0.0

    def transform(self, columns: Columns) -> Produced:
        filled = {c: np.where(np.isnan(columns[c]), v, columns[c]) for c, v in self.fills_.items()}
        flags = {f"{c}_MISSING": np.isnan(columns[c]).astype(np.float64) for c in self.flagged}
        return filled | flags
