"""Labels as steps and models see them."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.config.data import ProblemType


@dataclass(frozen=True, eq=False)
class Target:
    """Class codes 0..K-1, fixed for the whole run, or a regression's values."""

    values: Floats
    n_classes: int = 0
    """0 for regression."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints) -> "Target":
        return Target(self.values[rows], self.n_classes)

    def slots(self) -> Floats:
        """Return one row per slot: a 0/1 indicator per class if multiclass, else the values."""
        if self.n_classes > 2:
            return np.equal.outer(np.arange(self.n_classes), self.values).astype(np.float64)
        return self.values[np.newaxis]


def problem_type(n_classes: int) -> ProblemType:
    """Name a problem as the config, LightGBM and AutoGluon all do."""
    if not n_classes:
        return "regression"
    return "binary" if n_classes == 2 else "multiclass"


def slot_names(stem: str, n_classes: int) -> list[str]:
    """Name the columns that match ``Target.slots``."""
    return [f"{stem}_{slot}" for slot in range(n_classes)] if n_classes > 2 else [stem]
