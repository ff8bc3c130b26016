"""Serves each partition's raw rows from the copies that the last scan left.

With `data.id_column`, a row that comes again replaces the earlier one, in any partition. The scan
finds the rows that are kept and stores their places, with any joined labels, as a table.
"""

from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.columns.labels import read_labels
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, Ml4Error
from ml4_assets.operations.building.build_keys import settings
from ml4_assets.operations.experiment import RAW, Experiment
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
from ml4_assets.operations.windows import NO_TIME, now
from ml4_assets.planning.labelled import latest_rows
from ml4_assets.sources.files import lateness
from ml4_assets.store.artifact import read_columns
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.frames import PARTITION_COLUMN

LATEST_ROWS = "latest/rows.duckdb"
"""Within the folder of copies, the table of the rows that no later row has replaced."""
# A few labels may be withdrawn. Many mean that an older export was taken for a later one.
_MOST_WITHDRAWN = 10


class ScannedSource:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment

    def hashes(self, partition: str) -> list[str]:
        """Return the hash of each file's share of a partition, in file order."""
        holders = [*self.holding(partition), *self._latest.get(partition, [])]
        return [copy.hashes[partition] for copy in holders]

    def rows(self, partition: str) -> pd.DataFrame:
        if not (pieces := [copy.rows(partition) for copy in self.holding(partition)]):
            return pd.DataFrame()
        if partition not in self._latest:
            return _together(pieces, self._experiment.cfg)
        [latest] = self._latest[partition]
        if latest.inputs["rows"] != rows_version(self._copies):
            raise Ml4Error("The source changed while its rows were being read. Run again.")
        return _kept_rows(pieces, latest.rows(partition), self._experiment.cfg)

    def sizes(self, partition: str) -> dict[str, int]:
        """Return how many rows each file has in a partition, in order."""
        sizes: dict[str, int] = {}
        for copy in self.holding(partition):
            sizes |= copy.sizes if partition == WHOLE else {copy.source: copy.counts[partition]}
        return sizes

    def newest(self) -> str | None:
        """Return the last partition that has rows."""
        return max(filter(self.holding, self._in_range()), default=None)

    def left_out(self) -> list[str]:
        """Say which lines the reader passed over, and how many rows are in no partition."""
        counts: Counter[str] = Counter()
        inside, windows = self._in_range(), self._experiment.data_windows
        files = self._latest or self._files
        for key in files.keys() - inside:
            reason = "with no time" if key == NO_TIME else "in windows that have not begun"
            if windows and NO_TIME < key < windows.first:
                reason = "before operations.first_partition"
            counts[reason] += sum(copy.counts[key] for copy in files[key])
        holders = [*self._files.values(), *self._latest.values()]
        notes = {note for copies in holders for copy in copies for note in copy.notes}
        return [*sorted(notes), *(f"{n:,} rows {why} are left out." for why, n in counts.items())]

    def holding(self, partition: str) -> list[Copy]:
        """Return a partition's copies: none if it is excluded, or all its rows were replaced."""
        if partition not in (self._latest or self._files) or self._experiment.excludes(partition):
            return []
        return self._files.get(partition, [])

    def _in_range(self) -> set[str]:
        windows = self._experiment.data_windows
        return self._files.keys() & (windows.up_to(now()) if windows else [WHOLE])

    @cached_property
    def _copies(self) -> list[Copy]:
        copies = map(Copy.at, self._experiment.copies.glob("*.duckdb"))
        return sorted(copies, key=lambda copy: lateness(copy.source))

    @cached_property
    def _files(self) -> dict[str, list[Copy]]:
        return _by_partition(self._copies)

    @cached_property
    def _latest(self) -> dict[str, list[Copy]]:
        """Empty unless the experiment has an id column."""
        path = self._experiment.copies / LATEST_ROWS
        return _by_partition([Copy.at(path)] if path.exists() else [])


def _by_partition(copies: list[Copy]) -> dict[str, list[Copy]]:
    holders = defaultdict(list)
    for copy in copies:
        for partition in copy.hashes:
            holders[partition].append(copy)
    return dict(holders)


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


def _kept_rows(pieces: list[pd.DataFrame], latest: pd.DataFrame, cfg: Ml4Config) -> pd.DataFrame:
    """Return the listed rows in id order, so that the same ones in other files change nothing."""
    places, starts = np.sort(latest["place"]), np.cumsum([0, *map(len, pieces)])
    shares = np.split(places, np.searchsorted(places, starts[1:-1]))
    kept = [p.take(s - at) for p, s, at in zip(pieces, shares, starts, strict=False) if len(s)]
    frame = (
        _together(kept, cfg).take(np.searchsorted(places, latest["place"])).reset_index(drop=True)
    )
    return relabelled(frame, latest["label"].to_numpy(object), cfg) if "label" in latest else frame


def _together(pieces: list[pd.DataFrame], cfg: Ml4Config) -> pd.DataFrame:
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
