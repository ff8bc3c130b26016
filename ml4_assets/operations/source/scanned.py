"""Serves each partition's raw rows from the copies that the last scan left."""

from collections import Counter, defaultdict
from functools import cached_property

import pandas as pd

from ml4_assets.errors import Ml4Error
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.copies import Copy, rows_version
from ml4_assets.operations.source.latest_rows import LATEST_ROWS, kept_rows, together
from ml4_assets.operations.windows import NO_TIME, now
from ml4_assets.sources.files import lateness
from ml4_assets.store.asset_file import WHOLE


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
            return together(pieces, self._experiment.cfg)
        [latest] = self._latest[partition]
        if latest.inputs["rows"] != rows_version(self._copies):
            raise Ml4Error("The source changed while its rows were being read. Run again.")
        return kept_rows(pieces, latest.rows(partition), self._experiment.cfg)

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
