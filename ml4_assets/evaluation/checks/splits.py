"""Checks on what the two sides of a split share."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ml4_assets.columns import Levels
from ml4_assets.config import Ml4Config
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.pruning import probe_split
from ml4_assets.splits import Fold, Isolation
from ml4_assets.splits.holdout import Holdout, rows_left_out


def split_isolation(data: Dataset, holdout: Holdout, cfg: Ml4Config) -> Verdict:
    """Test every split against the keys themselves, not against the code that cut it."""
    count = 0
    for where, keys, fold in _splits(data, holdout.fold, cfg):
        count += 1
        if found := _breach(keys, fold, cfg):
            fault, column = found
            message = f"In {where}, {fault}. No score from it can be trusted: split the rows again."
            return Verdict("split_isolation", False, message, (column,) if column else ())
    left_out = f" {rows_left_out(holdout.left_out)}." if holdout.left_out else ""
    return Verdict("split_isolation", True, f"All {count} {holdout.policy} splits hold.{left_out}")


def _splits(data: Dataset, holdout: Fold, cfg: Ml4Config) -> Iterator[tuple[str, Isolation, Fold]]:
    yield "the holdout", data.isolation, holdout
    train = data.having(data.columns.only([])).take(holdout.train)
    sample = train.sample(cfg.feature_selection.fs_sample_rows)
    if probe := probe_split(sample, cfg):
        yield "the selection probe", sample.isolation, probe
    fitted = [data.isolation, train.isolation]
    for fold in train.isolation.bag(cfg.training.num_bag_folds):
        yield "a bag fold", train.isolation, fold
        fitted.append(train.isolation.take(fold.train))
    for keys in fitted:
        yield from (("an inner fold", keys, fold) for fold in keys.inner())


def _breach(keys: Isolation, fold: Fold, cfg: Ml4Config) -> tuple[str, str | None] | None:
    if shared := np.count_nonzero(np.isin(fold.valid, fold.train)):
        return f"{shared:,} rows are on both sides", None
    if keys.groups is not None and np.isin(keys.groups[fold.valid], keys.groups[fold.train]).any():
        return f"a group of {cfg.split.group_column!r} is on both sides", cfg.split.group_column
    times = keys.times
    if times is not None and not times[fold.train].max() + keys.delay < times[fold.valid].min():
        name = cfg.split.time_column
        return f"a training row is not strictly earlier in {name!r}, with its label delay", name
    return None


def split_duplicates(data: Dataset, holdout: Holdout, cfg: Ml4Config) -> Verdict:
    """Count holdout rows that repeat a training row, beyond what few columns do by chance."""
    values = {n: c.codes if isinstance(c, Levels) else c for n, c in data.columns.items()}
    rng = np.random.default_rng(0)
    by_chance = {name: rng.permutation(column) for name, column in values.items()}

    def repeated(columns: Mapping[str, object]) -> float:
        hashes = pd.util.hash_pandas_object(pd.DataFrame(columns), index=False)
        return float(hashes.iloc[holdout.fold.valid].isin(hashes.iloc[holdout.fold.train]).mean())

    share = repeated(values)
    message = f"{share:.1%} of holdout rows have the same features as a training row."
    if share <= cfg.checks.max_duplicate_share or (
        share - repeated(by_chance) <= cfg.checks.max_duplicate_share
    ):
        return Verdict("split_duplicates", True, message)
    remedy = "Unless new rows repeat too, set split.group_column or data.id_column."
    return Verdict("split_duplicates", False, f"{message} {remedy}")
