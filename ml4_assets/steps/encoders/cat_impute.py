"""Missing categories, filled."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ml4_assets.columns import Columns, Levels
from ml4_assets.recipe import Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced

FILLER = "(missing)"


@dataclass(kw_only=True)
class CatImpute(LabelFreeStep):
    """Fills missing categories with the commonest level in training, or with `(missing)`."""

    kind = "cat_impute"
    leakage = Leakage.UNSUPERVISED_FITTED

    columns: tuple[str, ...]
    strategy: Literal["most_frequent", "constant"] = "most_frequent"

    def outputs(self) -> list[Output]:
        return [Output(name=name, sources=(name,), kind=Kind.CATEGORY) for name in self.columns]

    def fit(self, columns: Columns) -> None:
        self.fills_ = dict.fromkeys(self.columns, FILLER)
        for name in self.columns if self.strategy == "most_frequent" else ():
            column = columns.levels(name)
            if len(codes := column.codes[column.codes >= 0]):
                # Searched by row, so that a tie goes to the level met first.
                self.fills_[name] = column.values[codes[column.counts()[codes].argmax()]]

    def transform(self, columns: Columns) -> Produced:
        produced = {}
        for name, fill in self.fills_.items():
            column = columns.levels(name)
            values = column.values if fill in column.values else np.append(column.values, fill)
            code = np.flatnonzero(values == fill)[0]
            produced[name] = Levels(np.where(column.codes < 0, code, column.codes), values)
        return produced
