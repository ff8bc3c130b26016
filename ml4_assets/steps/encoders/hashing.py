"""Levels hashed into a fixed number of indicator columns."""

from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np

from ml4_assets.columns import Columns, Floats
from ml4_assets.recipe import Leakage, Locus, Output
from ml4_assets.steps.base import LabelFreeStep, Produced, by_name
from ml4_assets.steps.encoders.one_hot import indicators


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
        return [Output(name=name, sources=(c,)) for c in self.columns for name in self._names[c]]

    def transform(self, columns: Columns) -> Produced:
        produced: dict[str, Floats] = {}
        for name in self.columns:
            column = columns.levels(name).compact()
            hashes = [crc32(value.encode(errors="surrogatepass")) for value in column.values]
            buckets = np.append(np.array(hashes, dtype=np.int64) % self.n_components, -1)
            # Missing goes to a spare bucket, which has no name.
            block = indicators(buckets.take(column.codes), self.n_components + 1)
            produced.update(by_name(self._names[name], block))
        return produced

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        return {c: [f"{c}_HASH_{i}" for i in range(self.n_components)] for c in self.columns}
