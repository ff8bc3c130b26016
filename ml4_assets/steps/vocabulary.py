"""The levels that a step saw when fitted: the keys of its lookup tables."""

import unicodedata
from functools import cached_property

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.ingest.cells import ungrouped
from ml4_assets.ingest.columns import Ints, Levels

_PLAIN = str.maketrans("‘’“”‐–—", "''\"\"---")


@stored("vocabulary")
class Vocabulary:
    """Numbers the levels seen in training from 0, then ``missing``, then ``unseen``.

    A table with ``size`` entries, indexed by ``locate``, encodes any column.
    """

    _source = None

    def __init__(self, column: Levels) -> None:
        seen = np.flatnonzero(column.counts())
        self.keys = column.values[seen]
        # Folds are slices of one column, and are located without hashing a string.
        self._source = column.values
        self._positions = np.full(len(column.values) + 1, self.unseen)
        self._positions[seen] = np.arange(len(seen))
        self._positions[-1] = self.missing

    @property
    def missing(self) -> int:
        return len(self.keys)

    @property
    def unseen(self) -> int:
        return len(self.keys) + 1

    @property
    def size(self) -> int:
        return len(self.keys) + 2

    def locate(self, column: Levels) -> Ints:
        """Return each row's position."""
        if column.values is self._source:
            return self._positions.take(column.codes)
        find = self._index.get
        found = [find(value, -1) for value in column.values]
        if -1 in found:
            found = [
                self._folded.get(_fold(value), self.unseen) if position < 0 else position
                for value, position in zip(column.values, found, strict=True)
            ]
        return np.array([*found, self.missing])[column.codes]

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self.keys, range(len(self.keys)), strict=True))

    @cached_property
    def _folded(self) -> dict[str, int]:
        """Lets `DAY` find `Day` and `1,017` find `1017`, unless that merges training levels."""
        folded = {_fold(key): position for key, position in self._index.items()}
        return folded if len(folded) == len(self.keys) else {}


def _fold(value: str) -> str:
    return ungrouped(unicodedata.normalize("NFKC", value).casefold().translate(_PLAIN))
