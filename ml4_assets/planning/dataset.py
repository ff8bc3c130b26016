"""Labelled rows, ready to learn from."""

from dataclasses import dataclass, field, replace

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints
from ml4_assets.config.data import Label
from ml4_assets.splits import Isolation
from ml4_assets.steps.base import InnerFolds
from ml4_assets.steps.target import Target


@dataclass(frozen=True, eq=False)
class Dataset:
    """The target and the isolation keys travel beside the columns, never among them."""

    columns: Columns
    y: Target
    isolation: Isolation
    classes: tuple[Label, ...] = ()
    weights: Floats | None = None
    origin: Ints | None = None
    """Each row's position in the frame that it came from."""
    left_out: dict[str, int] = field(default_factory=dict)
    """How many rows of that frame could not be used, by reason."""
    exposure: Floats | None = None
    """What each label was observed over, until `rates` divides by it."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def row_weights(self) -> Floats:
        """The weights, which are all 1 where none were given."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def take(self, rows: Ints) -> "Dataset":
        return replace(
            self,
            columns=self.columns.take(rows),
            y=self.y[rows],
            isolation=self.isolation.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            origin=None if self.origin is None else self.origin[rows],
            exposure=None if self.exposure is None else self.exposure[rows],
        )

    def rates(self) -> "Dataset":
        """Return the rows as they are learned from: per unit of exposure, and weighed by it."""
        if self.exposure is None:
            return self
        weights = self.exposure * (1 if self.weights is None else self.weights)
        y = Target(self.y.values / self.exposure, exposure=self.exposure)
        return replace(self, y=y, weights=weights / weights.mean(), exposure=None)

    def sample(self, most: int) -> "Dataset":
        return self if len(self) <= most else self.take(self.isolation.sample(most))

    def having(self, columns: Columns) -> "Dataset":
        """Return the same rows, described by other columns."""
        return replace(self, columns=columns)

    def inner_folds(self) -> InnerFolds:
        return InnerFolds(self.isolation.inner(), isolated=self.isolation.policy != "random")
