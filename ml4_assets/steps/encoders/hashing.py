"""Levels hashed into a fixed number of indicator columns."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from ml4_assets.columns import Columns, Floats
from ml4_assets.recipe import Leakage, Locus, Output
from ml4_assets.steps.base import LabelFreeStep, Produced


@dataclass(kw_only=True)
class HashEncode(LabelFreeStep):
    """`<COL>_HASH_<i>`: whether the level's CRC-32 falls in bucket i. Missing is in no bucket."""

    kind = "hash_encode"
    # It learns nothing, but a step that only some families see belongs to their fold-local chains.
    leakage = Leakage.UNSUPERVISED_FITTED
    loci = (Locus.FOLD_LOCAL,)

    columns: tuple[str, ...]
    n_components: int = 32

    def outputs(self) -> list[Output]:
        buckets = range(self.n_components)
        return [Output(name=f"{c}_HASH_{i}", sources=(c,)) for c in self.columns for i in buckets]

    def transform(self, columns: Columns) -> Produced:
        indicators: list[Floats] = []
        for name in self.columns:
            column = columns.levels(name).compact()
            hashes = [crc32(value.encode(errors="surrogatepass")) for value in column.values]
            buckets = column.numbers([number % self.n_components for number in hashes])
            indicators.extend(np.equal.outer(range(self.n_components), buckets).astype(np.float64))
        return dict(zip(self._output_names, indicators, strict=True))
