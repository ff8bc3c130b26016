"""Levels as the bits of their number."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.recipe import Leakage, Locus, Output
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.encoders.ranks import Ranks


@dataclass(kw_only=True)
class BinaryEncode(LabelFreeStep):
    """`<COL>_BIT_<i>`: bit i of the level's number, counted from 1 for the commonest.

    Unseen levels, and the rarest if the bits run out, are all zeros.
    """

    kind = "binary_encode"
    leakage = Leakage.UNSUPERVISED_FITTED
    loci = (Locus.FOLD_LOCAL,)

    n_bits: dict[str, int]

    def outputs(self) -> list[Output]:
        return [
            Output(name=f"{name}_BIT_{bit}", sources=(name,))
            for name, n_bits in self.n_bits.items()
            for bit in range(n_bits)
        ]

    def fit(self, columns: Columns) -> None:
        self.ranks_ = {name: Ranks.learn(columns[name]) for name in self.n_bits}

    def transform(self, columns: Columns) -> Produced:
        produced = {}
        for name, n_bits in self.n_bits.items():
            numbers = self.ranks_[name].of(columns[name]) + 1
            numbers[numbers >= 1 << n_bits] = 0
            for bit in range(n_bits):
                produced[f"{name}_BIT_{bit}"] = (numbers >> bit & 1).astype(np.float64)
        return produced
