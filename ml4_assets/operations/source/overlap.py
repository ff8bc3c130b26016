"""Tells files that repeat one another's rows from rows that are alike by chance."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.operations.source.row_ids import row_hashes
from ml4_assets.pipeline.cleaning import clean_frame

NAME = "snapshot_overlap"


def snapshot_overlap(raw: pd.DataFrame, sizes: Mapping[str, int], cfg: Ml4Config) -> Verdict:
    """Compare each file's rows with those before it. ``sizes`` says how many it gave."""
    if cfg.data.id_column:
        return Verdict(NAME, True, "A row that comes again replaces the earlier one.")
    if len(sizes) < 2:
        return Verdict(NAME, True, "The rows come from one file.")
    hashes = row_hashes(clean_frame(raw, cfg), cfg)
    codes, distinct = pd.factorize(hashes)
    earlier, start = np.zeros(len(distinct), dtype=int), 0
    for name, size in sizes.items():
        own = np.bincount(codes[start : start + size], minlength=len(distinct))
        if start and size:
            shared = int(np.sum((own == 1) & (earlier == 1)))
            # Good and Turing: the rows seen twice on one side bound those that are seen once on
            # each by chance. So a table of a few coarse columns passes.
            pairs = np.sum(earlier == 2) * size / start, np.sum(own == 2) * start / size
            chance = 2 * float(min(pairs))
            noise, allowed = 4 * math.sqrt(chance + 1), cfg.source.max_overlap * min(start, size)
            if shared - chance > max(noise, allowed):
                repeated = int(own[earlier > 0].sum())
                message = (
                    f"{repeated:,} of {size:,} rows from {name!r} are in earlier files too, as if "
                    "the files were snapshots of one table. Set data.id_column, so that a later "
                    "row replaces the earlier one. If they are other rows, set "
                    "source.max_overlap to 1."
                )
                return Verdict(NAME, False, message)
        earlier, start = earlier + own, start + size
    return Verdict(NAME, True, "No file repeats the rows of the others.")
