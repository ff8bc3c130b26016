"""What was usual for a column in training, and whether rows to be scored are far from it.

Every bound comes from stretches of consecutive training rows, so that whatever went with time or
with groups then, such as a season or a counter, is no news later.
"""

import math
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Bools, Column, Floats, Ints, Levels, Strings, is_missing
from ml4_assets.columns.zones import offsets_of
from ml4_assets.steps.vocabulary import fold

_JUDGED_ROWS = 400
_MANY_VALUES = 32
# For so many distinct numbers or more: the share of training rows that bounds their median.
_TAILS = {1: 0.0, 10: 0.002, 25: 0.02, 100: 0.1}
# No change of unit is by less than the first factor. A column that moves is allowed the second.
_NEAR, _FAR = 1.5, 10


@stored("spell")
@dataclass(frozen=True)
class Spell:
    """How common a state such as being blank was, and for how many rows on end it lasted."""

    share: float
    longest: float

    @classmethod
    def of(cls, marks: Bools) -> Self:
        edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
        longest = int((edges[1::2] - edges[::2]).max(initial=0))
        lasting = 10 * longest >= len(marks)
        return cls(float(marks.sum() / (len(marks) or 1)), math.inf if lasting else longest)

    def exceeded(self, share: float, n_rows: int) -> bool:
        """Chance gives a run three times the longest of n rows about once in n³ tries."""
        return share >= min(1, self.share + 0.7) and share * n_rows > 3 * self.longest + 4


@stored("usual")
@dataclass(frozen=True, eq=False)
class Usual:
    blank: Spell
    repeated: Spell | None = None
    """Of rows equal to the one before, in a column of many values."""
    unseen: Spell | None = None
    """Of levels that the first half of the rows lacked, in the second."""
    levels: Ints | None = None
    """Hashed, and in order."""
    sizes: Floats | None = None
    """The median size of the numbers other than 0, then its bounds for each of `_TAILS`."""
    in_utc: bool = True
    """Whether any time's own clock was UTC."""

    @classmethod
    def of(cls, column: Column, *, secret: bool = False) -> Self:
        """Learn from rows in order of time or group. Of a ``secret`` column no value is kept."""
        missing = is_missing(column)
        blank, column = Spell.of(missing), column[~missing]
        if not isinstance(column, Levels) and column.dtype.kind == "M":
            offsets = offsets_of(column)
            return cls(blank, in_utc=offsets is None or bool(np.any(offsets == 0)))
        cells = column.codes if isinstance(column, Levels) else column
        varied = len(np.unique(cells[:: len(cells) // 20_000 + 1])) > _MANY_VALUES
        repeated = Spell.of(cells[1:] == cells[:-1]) if varied else None
        if not isinstance(column, Levels):
            sizes = None if secret else _sizes(np.abs(np.asarray(column, dtype=float)))
            return cls(blank, repeated, sizes=sizes)
        half = len(column) // 2
        unseen = Spell.of(column[:half].counts().take(column.codes[half:]) == 0)
        if secret or unseen.share > 0.5:
            return cls(blank, repeated)
        # Rows of one known level are a segment, which is a usual thing to score.
        return cls(blank, None, unseen, np.sort(_hashes(column.compact().values)))

    def change(self, column: Column) -> str | None:
        """Say how the rows differ, if they differ by far, as the end of a sentence."""
        n_rows = len(column)
        if n_rows == 1 and self.sizes is None:  # one blank, or one new level, is never news
            return None
        column = column[:: n_rows // _JUDGED_ROWS + 1]
        missing = is_missing(column)
        if self.blank.exceeded(share := np.count_nonzero(missing) / len(column), n_rows):
            return (
                f"is blank, or holds errors, in {share:.0%} of the rows, against "
                f"{self.blank.share:.0%} in training"
            )
        present, n_rows = column[~missing] if share else column, round(n_rows * (1 - share))
        if isinstance(present, Levels):
            return self._unseen(present, n_rows)
        return self._rescaled(np.asarray(present, dtype=float)) if self.sizes is not None else None

    def is_stuck(self, n_rows: int) -> bool:
        """Tell whether so many equal rows would be unheard of."""
        return self.repeated is not None and n_rows >= 20 and self.repeated.exceeded(1, n_rows)

    @property
    def widest(self) -> tuple[float, float]:
        """The sizes between which a single number is no news."""
        return (0, math.inf) if self.sizes is None else (float(self.sizes[1]), float(self.sizes[2]))

    def _unseen(self, column: Levels, n_rows: int) -> str | None:
        if self.unseen is None or self.levels is None or not self.unseen.exceeded(1, n_rows):
            return None
        column = column[:: len(column) // 100 + 1].compact()
        hashes = _hashes(column.values)
        new = self.levels.take(self.levels.searchsorted(hashes), mode="clip") != hashes
        if not self.unseen.exceeded(share := float(new[column.codes].mean()), n_rows):
            return None
        example = column.values[new][0][:40]
        return (
            f"holds levels that training never saw, such as {example!r}, in {share:.0%} of the rows"
        )

    def _rescaled(self, numbers: Floats) -> str | None:
        assert self.sizes is not None
        if not len(sizes := np.sort(np.abs(numbers[numbers != 0]))):
            return None
        n_distinct = 1 + np.count_nonzero(sizes[1:] != sizes[:-1])
        at = 2 * sum(n_distinct >= least for least in _TAILS)
        if self.sizes[at - 1] <= (middle := sizes[len(sizes) // 2]) <= self.sizes[at]:
            return None
        return (
            f"is about {middle:.4g} in size, against {self.sizes[0]:.4g} in training, as if its "
            "unit had changed"
        )


def _hashes(levels: Strings) -> Ints:
    return np.array([crc32(fold(level).encode(errors="replace")) for level in levels], np.uint32)


def _sizes(sizes: Floats) -> Floats | None:
    if len(sizes := sizes[sizes > 0]) < 20:
        return None
    ordered = np.sort(sizes)

    def outer(tail: float) -> Floats:
        return ordered[[int(tail * len(ordered)), -1 - int(tail * len(ordered))]]

    def stretches(length: int) -> Floats:
        """Return the least and the greatest median of so many rows on end."""
        table = sizes[len(sizes) % length :].reshape(-1, length)
        middles = np.sort(table)[:, length // 2]
        return np.array([middles.min(), middles.max()])

    middle, (least, most) = (
        ordered[len(ordered) // 2],
        stretches(max(min(50, len(sizes)), len(sizes) // 10)),
    )
    counter = not np.any(ordered % 1) and np.all(np.diff(ordered) > 0)
    moves = counter or least < outer(0.25)[0] or most > outer(0.25)[1]
    found = [middle]
    for n_values, tail in _TAILS.items():
        (low, high), (least, most) = outer(tail), stretches(min(n_values, len(sizes)))
        margin = _FAR if moves or n_values == 1 else 1
        found += [min(min(low, least) / margin, middle / _NEAR)]
        found += [max(max(high, most) * margin, middle * _NEAR)]
    return np.array(found)
