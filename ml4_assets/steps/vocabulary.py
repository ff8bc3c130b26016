"""The levels that a step saw when fitted: the keys of its lookup tables."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Ints, Levels
from ml4_assets.columns.casing import usual_spellings
from ml4_assets.columns.cells import ungrouped
from ml4_assets.steps.joint import Joint, JointIndex

_GROUPED = re.compile(r"[,.' ]\d{3}")
_PLAIN = str.maketrans("‘’“”‐–—", "''\"\"---")


@stored("vocabulary")
class Vocabulary:
    """Numbers the levels seen in training from 0, then ``missing``, then ``unseen``.

    A table with ``size`` entries, indexed by ``locate``, encodes any column. A word that some
    rows have in another case is one level: ``keys`` has its commonest spelling, and ``aliases``
    the positions of the others.
    """

    # What an archived vocabulary lacks.
    _source = None
    aliases: Mapping[str, int] = MappingProxyType({})

    def __init__(self, column: Levels) -> None:
        counts = column.counts()
        seen = np.flatnonzero(counts)
        usual = usual_spellings(column.values[seen], lambda: counts[seen])
        retyped, meant = seen[list(usual)], seen[list(usual.values())]
        seen = np.delete(seen, list(usual)) if usual else seen
        self.keys = column.values[seen]
        # Folds are slices of one column, and are located without hashing a string.
        self._source = column.values
        self._positions = np.full(len(column.values) + 1, self.unseen)
        self._positions[seen] = np.arange(len(seen))
        self._positions[-1] = self.missing
        self._positions[retyped] = self._positions[meant]
        self.aliases = {column.values[at]: int(self._positions[at]) for at in retyped.tolist()}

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
        if isinstance(column, Joint) and not column.is_spelled and self._joint_index:
            index, positions = self._joint_index
            return positions.take(index.find(column))
        if column.values is self._source:
            return self._positions.take(column.codes)
        # The None stands last, where a missing row's code of -1 points.
        values = [*column.values.tolist(), None]
        return np.array(list(map(self._index.__getitem__, values))).take(column.codes)

    def position(self, level: str | None) -> int:
        return self._index[level]

    @cached_property
    def _joint_index(self) -> tuple[JointIndex, Ints] | None:
        """Matches as `_index` does. Its last position is for the rows that it does not find."""
        keys = self.keys.tolist()
        if not keys:
            return None
        if (index := JointIndex(keys, _fold_parts)).tells_apart:
            return index, np.append(np.arange(len(keys)), self.unseen)
        positions = np.array([*range(len(keys)), *self.aliases.values(), self.unseen])
        return JointIndex([*keys, *self.aliases], iter), positions

    @cached_property
    def _index(self) -> "_Index":
        return _Index(self)


class _Index(dict[str | None, int]):
    """A level's position, also when it is re-saved: `DAY` finds `Day`, and `1,017` finds `1017`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._keys, self._unseen = vocabulary.keys.tolist(), vocabulary.unseen
        super().__init__(zip([*self._keys, None], range(self._unseen), strict=True))
        self.update(vocabulary.aliases.items())

    def __missing__(self, level: str) -> int:
        return self._folded.get(fold(level), self._unseen)

    @cached_property
    def _folded(self) -> dict[str, int]:
        """Empty if training levels differ only in spelling, since then spelling has meaning."""
        keys, text = self._keys, " \n".join(self._keys)
        if text.isascii():  # one look at them all spares a call for each
            keys = list(map(str.lower, keys))
        if not text.isascii() or _GROUPED.search(text):
            keys = list(map(fold, keys))
        folded = dict(zip(keys, range(len(keys)), strict=True))
        return folded if len(folded) == len(self._keys) else {}


def fold(level: str) -> str:
    """Reduce a level to what re-saving leaves alone."""
    return ungrouped(_fold_letters(level))


def _fold_letters(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return text.casefold()


def _fold_parts(parts: list[str]) -> Iterable[str]:
    return map(str.lower if "".join(parts).isascii() else _fold_letters, parts)
