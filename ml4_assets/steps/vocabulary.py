"""The levels that a step saw when fitted: the keys of its lookup tables."""

from functools import cached_property

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.ingest.columns import Ints, Levels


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
            return self._positions[column.codes]
        find, unseen = self._index.get, self.unseen
        return np.array([*[find(value, unseen) for value in column.values], self.missing])[
            column.codes
        ]

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self.keys, range(len(self.keys)), strict=True))
