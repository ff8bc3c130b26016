"""Which row is which, across exports that overlap and labels that come apart from them."""

import numpy as np
import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, quoted
from ml4_assets.ingest.columns import Strings
from ml4_assets.ingest.values import to_levels
from ml4_assets.planning.labelled import latest_rows
from ml4_assets.planning.labels import read_labels

# A few labels may be withdrawn. Many mean that an older export was taken for a later one.
_MOST_WITHDRAWN = 10


def standing_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep each id's last row, in id order, from columns `id`, `file` and `labelled`."""
    kept = rows.take(latest_rows(rows["id"].array))
    once_labelled = rows[rows["labelled"] & rows["id"].notna()]
    blank = kept[~kept["labelled"]]
    withdrawn = blank.merge(once_labelled.drop_duplicates("id"), on="id", suffixes=("", "_before"))
    withdrawn = withdrawn[withdrawn["file"] != withdrawn["file_before"]]
    if len(withdrawn) > _MOST_WITHDRAWN:
        later, earlier = withdrawn.iloc[0][["file", "file_before"]]
        raise InputError(
            f"{len(withdrawn):,} rows would lose their labels: {later!r} has none for ids that "
            f"{earlier!r} labels, and its name sorts later. Name the files so that they sort by "
            "date, as with 2024-03-31, or remove those rows from the file that is out of date."
        )
    return kept


def labels_for(ids: pd.Series, labels: pd.DataFrame, cfg: Ml4Config) -> Strings:
    """Return each id's last label that is not blank, or ``None``."""
    labels = labels[pd.notna(read_labels(labels[cfg.target].array))]
    by_id = pd.Series(labels[cfg.target].to_numpy(object), plain(labels[cfg.data.id_column]))
    by_id = by_id[by_id.index.notna() & ~by_id.index.duplicated(keep="last")]
    if len(by_id) and len(ids) and not by_id.index.isin(ids).any():
        raise InputError(
            f"No id in source.labels is in the source: it has {quoted(by_id.index, most=3)}, "
            f"and the source {quoted(ids, most=3)}. Write them alike in both."
        )
    found: Strings = np.append(by_id.to_numpy(), np.array([None]))[by_id.index.get_indexer(ids)]
    return found


def plain(ids: pd.Series) -> Strings:
    """Spell ids so that ``7``, ``7.0`` and ``" 7"`` are one."""
    return to_levels(ids.array).strings()


def row_ids(cleaned: pd.DataFrame, cfg: Ml4Config) -> Strings:
    """Name each row by its id, else by its cells and its place among rows with the same."""
    ids = np.full(len(cleaned), None, dtype=object)
    if cfg.data.id_column:
        ids = plain(cleaned[cfg.data.id_column])
    if len(nameless := np.flatnonzero(pd.isna(ids))):
        cells = row_hashes(cleaned.take(nameless), cfg)
        pairs = zip(cells.tolist(), cells.groupby(cells).cumcount().tolist(), strict=True)
        ids[nameless] = [f"h{hashed:016x}.{repeat}" for hashed, repeat in pairs]
    return ids


def row_hashes(cleaned: pd.DataFrame, cfg: Ml4Config) -> pd.Series:
    """Hash what describes a row. Its label is left out, since that may come later or change."""
    names = {*cfg.input_columns(), *cfg.structural_columns(), cfg.split.time_column} - {cfg.target}
    cells = cleaned[sorted(name for name in names if name and name in cleaned)]
    # NaN has many bit patterns.
    cells = cells.fillna(dict.fromkeys(cells.select_dtypes(float), np.inf))
    return pd.util.hash_pandas_object(cells, index=False).reset_index(drop=True)
