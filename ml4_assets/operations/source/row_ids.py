"""Names each row, so that it can be recognised in another file or on the record of scores."""

import numpy as np
import pandas as pd

from ml4_assets.columns import Ints, Strings
from ml4_assets.columns.frames import frame_columns
from ml4_assets.columns.values import to_levels, to_times
from ml4_assets.config import Ml4Config


def id_strings(ids: pd.Series) -> Strings:
    """Spell ids so that ``7``, ``7.0`` and ``" 7"`` are one."""
    return to_levels(ids.array).strings()


def given_ids(rows: pd.DataFrame, cfg: Ml4Config) -> Strings:
    """Return each row's id, or ``None``. That of a question's row is its key and its date."""
    if cfg.data.id_column in rows:
        return id_strings(rows[cfg.data.id_column])
    if cfg.question.is_asked:
        key, date = frame_columns(rows, [*cfg.related.links, str(cfg.split.time_column)]).values()
        dates = pd.Series(to_times(date).astype("datetime64[s]").astype(str))
        named = pd.Series(to_levels(key).strings()).str.cat(dates, " at ")
        return np.asarray(named.where(named.notna(), None))
    return np.full(len(rows), None, dtype=object)


def row_ids(cleaned: pd.DataFrame, cfg: Ml4Config) -> Strings:
    """Name each row by its id, else by its cells and its place among rows with the same."""
    ids = given_ids(cleaned, cfg)
    if len(nameless := np.flatnonzero(pd.isna(ids))):
        cells = row_hashes(cleaned.take(nameless), cfg)
        pairs = zip(cells.tolist(), cells.groupby(cells).cumcount().tolist(), strict=True)
        ids[nameless] = [f"h{hashed:016x}.{repeat}" for hashed, repeat in pairs]
    return ids


def row_hashes(cleaned: pd.DataFrame, cfg: Ml4Config) -> pd.Series:
    """Hash what describes a row. Its label and its fold are left out: they may come later."""
    names = {*cfg.input_columns(), *cfg.structural_columns(), cfg.split.time_column}
    names = names | cfg.related.links.keys()
    names -= {cfg.target, cfg.split.fold_column, cfg.split.holdout_column}
    cells = cleaned[sorted(name for name in names if name and name in cleaned)]
    # NaN has many bit patterns.
    cells = cells.fillna(dict.fromkeys(cells.select_dtypes(float), np.inf))
    return pd.util.hash_pandas_object(cells, index=False).reset_index(drop=True)


def row_keys(cleaned: pd.DataFrame, cfg: Ml4Config) -> Ints:
    """Tell rows apart as `row_ids` does, in eight bytes each."""
    cells = row_hashes(cleaned, cfg)
    keys = pd.util.hash_array(cells.to_numpy() + cells.groupby(cells).cumcount().to_numpy("uint64"))
    if cfg.data.id_column:
        ids = to_levels(cleaned[cfg.data.id_column].array)
        named = ids.codes >= 0
        keys[named] = pd.util.hash_array(ids.values, categorize=False)[ids.codes[named]]
    return np.asarray(keys)
