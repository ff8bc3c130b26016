"""Fingerprints of misspelt categories."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Levels
from ml4_assets.recipe import Leakage
from ml4_assets.steps.text.block import BlockStep, Vectors
from ml4_assets.steps.text.terms import terms_of


@dataclass(kw_only=True)
class MinHash(BlockStep):
    """`<COL>_MINHASH_<i>`, from 0 to 1: the more alike two spellings, the more of these agree."""

    kind = "stateless.dirty"
    leakage = Leakage.ROW_LOCAL
    suffix = "MINHASH"

    def encode(self, column: Levels) -> Vectors:
        from sklearn.utils import murmurhash3_32

        terms = terms_of(column.values, "characters").held_by(column)
        keys = terms.keys.view(np.int32)
        hashes = (murmurhash3_32(keys, seed, positive=True) for seed in range(self.width))
        least = [np.minimum.reduceat(row[terms.columns], terms.starts[:-1]) for row in hashes]
        return np.asarray(np.transpose(least) / 2**32)
