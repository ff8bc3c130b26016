"""Quantile buckets."""

from dataclasses import dataclass

from ml4_assets.columns import Columns
from ml4_assets.recipe import Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.bins import bucket, quantile_edges


@dataclass(kw_only=True)
class QuantileBin(LabelFreeStep):
    """`<NUM>_BIN`: the number's bucket, between quantiles of the training rows."""

    kind = "interactions.bin"
    leakage = Leakage.UNSUPERVISED_FITTED

    columns: tuple[str, ...]
    n_bins: int = 10

    def outputs(self) -> list[Output]:
        return [Output(name=f"{c}_BIN", sources=(c,), kind=Kind.CATEGORY) for c in self.columns]

    def fit(self, columns: Columns) -> None:
        self.edges_ = {name: quantile_edges(columns[name], self.n_bins) for name in self.columns}

    def transform(self, columns: Columns) -> Produced:
        return {f"{name}_BIN": bucket(columns[name], edges) for name, edges in self.edges_.items()}
