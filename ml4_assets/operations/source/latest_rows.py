"""With `data.id_column`, a row that comes again replaces the earlier one, in any partition.

The scan finds the rows that are kept and stores their places, with any joined labels, as a table.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.columns.labels import read_labels
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.operations.building.build_keys import settings
from ml4_assets.operations.experiment import RAW
from ml4_assets.operations.source.copies import (
    Copy,
    ReadRows,
    disposable,
    is_current,
    rows_version,
    stacked,
    write_copy,
)
from ml4_assets.operations.source.labels import labels_for, relabelled
from ml4_assets.operations.source.row_ids import id_strings
from ml4_assets.planning.labelled import latest_rows
from ml4_assets.store.artifact import read_columns
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.frames import PARTITION_COLUMN

LATEST_ROWS = "latest/rows.duckdb"
"""Within the folder of copies, the table of the rows that no later row has replaced."""
# A few labels may be withdrawn. Many mean that an older export was taken for a later one.
_MOST_WITHDRAWN = 10


def note_latest(path: Path, copies: list[Copy], labels: list[Copy], cfg: Ml4Config) -> None:
    """Store each kept row's place among all the rows of its partition.

    Only ids and labels are read, so a new export costs little however wide the others are.
    """
    inputs = settings(cfg, RAW) | {"rows": rows_version(copies), "labels": rows_version(labels)}
    if is_current(path, inputs):
        return
    rows = pd.concat([_ids_of(copy, cfg) for copy in copies], ignore_index=True)
    rows["place"], joined = rows.groupby("partition").cumcount(), None
    if tables := [copy.rows(WHOLE) for copy in labels if WHOLE in copy.hashes]:
        joined = labels_for(rows["id"], stacked(tables, cfg), cfg)
        rows["labelled"] |= pd.notna(joined)
    kept = _last_of_each_id(rows)
    counts = {
        "were replaced by later rows with the same id": len(rows) - len(kept),
        "have no id, so nothing can replace them": int(kept["id"].isna().sum()),
    }
    table = pd.DataFrame({"place": kept["place"].to_numpy()})
    if joined is not None:
        table["label"] = pd.Series(joined[kept.index]).infer_objects()
    notes = [f"{n:,} rows {what}." for what, n in counts.items() if n]
    write_copy(path, "the ids", inputs, ReadRows(table, notes), kept["partition"].to_numpy())


def kept_rows(pieces: list[pd.DataFrame], latest: pd.DataFrame, cfg: Ml4Config) -> pd.DataFrame:
    """Return the listed rows in id order, so that the same ones in other files change nothing."""
    places, starts = np.sort(latest["place"]), np.cumsum([0, *map(len, pieces)])
    shares = np.split(places, np.searchsorted(places, starts[1:-1]))
    kept = [p.take(s - at) for p, s, at in zip(pieces, shares, starts, strict=False) if len(s)]
    frame = (
        together(kept, cfg).take(np.searchsorted(places, latest["place"])).reset_index(drop=True)
    )
    return relabelled(frame, latest["label"].to_numpy(object), cfg) if "label" in latest else frame


def together(pieces: list[pd.DataFrame], cfg: Ml4Config) -> pd.DataFrame:
    if len(pieces) == 1:
        return pieces[0]
    # Filled with blanks, a column that one file lacks would slip past `schema_contract`.
    needed = filter(None, [*cfg.input_columns(), cfg.data.id_column])
    lacking = [name for name in needed if any(name not in piece for piece in pieces)]
    return stacked(pieces, cfg).drop(columns=lacking, errors="ignore")


def _last_of_each_id(rows: pd.DataFrame) -> pd.DataFrame:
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


def _ids_of(copy: Copy, cfg: Ml4Config) -> pd.DataFrame:
    name = str(cfg.data.id_column)
    with disposable(copy.path):
        found = read_columns(copy.path, [name, cfg.target])
    labelled = cfg.target in found and pd.notna(read_labels(found[cfg.target].array))
    return pd.DataFrame(
        {
            "partition": found[PARTITION_COLUMN],
            "id": id_strings(found[name]) if name in found else None,
            "labelled": labelled,
            "file": Path(copy.source).name,
        }
    )
