"""Levels as small integers."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.recipe import Kind, Leakage, Locus, Output
from ml4_assets.steps.base import LabelFreeStep, Produced, by_name
from ml4_assets.steps.encoders.ranks import UNSEEN, Ranks, ranks_of


@dataclass(kw_only=True)
class LabelEncode(LabelFreeStep):
    """`<COL>_LABEL`: the level's number, from 0 for the commonest. Missing is a level."""

    kind = "label_encode"
    leakage = Leakage.UNSUPERVISED_FITTED
    loci = (Locus.FOLD_LOCAL,)

    columns: tuple[str, ...]
    by_frequency: bool = True
    unknown_value: int = -1

    def outputs(self) -> list[Output]:
        return [Output(name=f"{c}_LABEL", sources=(c,), kind=Kind.CODE) for c in self.columns]

    def fit(self, columns: Columns) -> None:
        self.ranks_ = {
            name: Ranks.learn(columns[name], by_frequency=self.by_frequency)
            for name in self.columns
        }

    def transform(self, columns: Columns) -> Produced:
        labels = ranks_of(self.ranks_, columns).astype(np.float64)
        if self.unknown_value != UNSEEN:
            labels[labels == UNSEEN] = self.unknown_value
        return dict(by_name(self._output_names, labels))
