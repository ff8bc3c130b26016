"""Labels as steps and models see them, and the exposure that each was observed over."""

from dataclasses import dataclass, replace

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints
from ml4_assets.columns.arrays import FAR_FROM_ZERO
from ml4_assets.columns.values import to_numbers
from ml4_assets.config import Ml4Config
from ml4_assets.config.data import ProblemType
from ml4_assets.errors import InputError


@dataclass(frozen=True, eq=False)
class Target:
    """Class codes 0..K-1, fixed for the whole run, or a regression's values."""

    values: Floats
    n_classes: int = 0
    """0 for regression."""
    exposure: Floats | None = None
    """Set where the values are rates: how much each was observed over."""
    periods: Ints | None = None
    """Set where `slots` should give differences from the mean of each row's span of time."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints) -> "Target":
        exposure = None if self.exposure is None else self.exposure[rows]
        periods = None if self.periods is None else self.periods[rows]
        return Target(self.values[rows], self.n_classes, exposure, periods)

    @property
    def origin(self) -> float:
        """What to take from large, close values for float32 to tell them apart, else 0.

        What is left is positive, as the objectives for counts and amounts need.
        """
        low, spread = self.values.min(), np.ptp(self.values)
        return float(low - spread) if abs(low) > FAR_FROM_ZERO * spread > 0 else 0.0

    def minus(self, origin: float) -> "Target":
        return replace(self, values=self.values - origin) if origin else self

    def slots(self) -> Floats:
        """Return one row per slot: a 0/1 indicator per class if multiclass, else the values."""
        slots = self.values[np.newaxis]
        if self.n_classes > 2:
            slots = np.equal.outer(np.arange(self.n_classes), self.values).astype(np.float64)
        if self.periods is None:
            return slots
        # The means are of these rows alone, so a fold learns nothing of the labels after it.
        sizes, sums = self.totals(self.periods, slots)
        return np.asarray(slots - sums.take(self.periods, axis=1) / sizes.take(self.periods))

    def totals(self, groups: Ints, slots: Floats, size: int = 0) -> tuple[Floats, Floats]:
        """Return each group's rows and sums. A row counts by its share of the mean exposure."""
        weights = None if self.exposure is None else self.exposure / self.exposure.mean()
        weighed = slots if weights is None else slots * weights
        sums = np.array([np.bincount(groups, slot, size) for slot in weighed], dtype=np.float64)
        return np.bincount(groups, weights, size).astype(np.float64), sums


def problem_type(n_classes: int) -> ProblemType:
    """Name a problem as the config, LightGBM and AutoGluon all do."""
    if not n_classes:
        return "regression"
    return "binary" if n_classes == 2 else "multiclass"


def slot_names(stem: str, n_classes: int) -> list[str]:
    """Name the columns that match ``Target.slots``."""
    return [f"{stem}_{slot}" for slot in range(n_classes)] if n_classes > 2 else [stem]


def exposure_of(raw: Columns, cfg: Ml4Config) -> Floats | None:
    """Read `data.exposure_column`, if there is one. A blank stays missing."""
    if (name := cfg.data.exposure_column) is None:
        return None
    exposure = to_numbers(raw[name], cfg.data.decimal_marks.get(name, "."))
    if np.any(exposure < 0):
        raise InputError(f"The exposure column {name!r} has negative values. Make them 0 or more.")
    return exposure
