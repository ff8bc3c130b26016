"""With `data.id_column`, a row that comes again replaces the earlier one, in any partition.

The scan finds the rows that are kept and stores their places, with any joined labels, as a table.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.columns import Strings
from ml4_assets.columns.labels import read_labels
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.operations.source.copies import Copy
from ml4_assets.operations.source.labels import labels_for, relabelled
from ml4_assets.operations.source.reading import Export, stacked
from ml4_assets.operations.source.row_ids import id_strings
from ml4_assets.planning.labelled import latest_rows
from ml4_assets.store.artifact import read_columns
from ml4_assets.store.frames import PARTITION_COLUMN

# A few labels may be withdrawn. Many mean that an older export was taken for a later one.
_MOST_WITHDRAWN = 10


def find_latest(
    copies: list[Copy], labels: list[pd.DataFrame], cfg: Ml4Config
) -> tuple[Export, Strings]:
    """Return each kept row's place among all the rows of its partition, and that partition.

    Only ids and labels are read, so a new export costs little however wide the others are.
    """
    rows = pd.concat([_ids_of(copy, cfg) for copy in copies], ignore_index=True)
    rows["place"], joined = rows.groupby("partition").cumcount(), None
    if labels:
        joined = labels_for(rows["id"], stacked(labels, cfg), cfg)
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
    return Export(table, notes), kept["partition"].to_numpy()


def drop_replaced(
    pieces: list[pd.DataFrame], latest: pd.DataFrame
) -> tuple[list[pd.DataFrame], pd.DataFrame]:
    """Keep the rows that ``latest`` lists, and return it with their places among those kept."""
    places, starts = np.sort(latest["place"]), np.cumsum([0, *map(len, pieces)])
    shares = np.split(places, np.searchsorted(places, starts[1:-1]))
    kept = [p.take(s - at) for p, s, at in zip(pieces, shares, starts, strict=False) if len(s)]
    return kept, latest.assign(place=np.searchsorted(places, latest["place"]))


def in_id_order(frame: pd.DataFrame, latest: pd.DataFrame, cfg: Ml4Config) -> pd.DataFrame:
    """Put rows in id order, so that the same rows in other files make nothing stale."""
    frame = frame.take(latest["place"]).reset_index(drop=True)
    if "label" not in latest:
        return frame
    return relabelled(frame, latest["label"].to_numpy(object), cfg)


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
