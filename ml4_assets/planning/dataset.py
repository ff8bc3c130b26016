"""Labelled rows, ready to learn from."""

from dataclasses import dataclass

from ml4_assets.config.data import Label
from ml4_assets.ingest.columns import Columns, Floats, Ints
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

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints) -> "Dataset":
        return Dataset(
            self.columns.take(rows),
            self.y[rows],
            self.isolation.take(rows),
            self.classes,
            None if self.weights is None else self.weights[rows],
        )

    def sample(self, most: int) -> "Dataset":
        return self if len(self) <= most else self.take(self.isolation.sample(most))

    def inner_folds(self) -> InnerFolds:
        return InnerFolds(self.isolation.inner(), isolated=self.isolation.policy != "random")
