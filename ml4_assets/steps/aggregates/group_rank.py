"""A number's percentile among the rows of its category."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints
from ml4_assets.recipe import Output
from ml4_assets.steps.aggregates.groups import Ascending
from ml4_assets.steps.base import AggregateStep, Produced
from ml4_assets.steps.vocabulary import Vocabulary


@dataclass(kw_only=True)
class GroupRank(AggregateStep):
    """`<NUM>_RANK_PER_<CAT>`: the share of the group at or below the number, in (0, 1].

    A small or unseen group is ranked against all rows.
    """

    kind = "group_rank"

    pairs: tuple[tuple[str, str], ...]
    """Each a numeric and a categorical."""
    grid_size: int = 101
    min_group_count: int = 20

    def outputs(self) -> list[Output]:
        return [Output(name="_RANK_PER_".join(pair), sources=pair) for pair in self.pairs]

    def fit(self, columns: Columns) -> None:
        self.vocabularies_ = {c: Vocabulary(columns[c]) for c in sorted({c for _, c in self.pairs})}
        positions = {cat: known.locate(columns[cat]) for cat, known in self.vocabularies_.items()}
        self.grids_: dict[tuple[str, str], tuple[Ints, Floats]] = {}
        """Each level's row of the grid, and the grid, whose row 0 describes all rows."""
        for num, pairs in groupby(sorted(self.pairs), lambda pair: pair[0]):
            ascending = Ascending.of(columns[num])
            if not len(ascending.values):
                continue
            overall = ascending.whole().quantiles(np.array([0]), self.grid_size)
            for _, cat in pairs:
                groups = ascending.by(positions[cat], self.vocabularies_[cat].size)
                large = groups.counts >= self.min_group_count
                grid = np.vstack([overall, groups.quantiles(np.flatnonzero(large), self.grid_size)])
                self.grids_[num, cat] = np.where(large, np.cumsum(large), 0), grid

    def transform(self, columns: Columns) -> Produced:
        positions = {cat: known.locate(columns[cat]) for cat, known in self.vocabularies_.items()}
        produced = {}
        for num, cat in self.pairs:
            shares = np.full(columns.n_rows, np.nan)
            if (num, cat) in self.grids_:
                rows, grid = self.grids_[num, cat]
                reached = _reached(grid, rows[positions[cat]], columns[num])
                np.divide(reached, self.grid_size, out=shares, where=~np.isnan(columns[num]))
            produced[f"{num}_RANK_PER_{cat}"] = shares
        return produced


def _reached(grid: Floats, rows: Ints, numbers: Floats) -> Ints:
    """Count the entries of each number's grid row at or below it, as at least one.

    This is a binary search of all the rows at once.
    """
    entries, span = grid.ravel(), grid.shape[1]
    starts = rows * span
    last: Ints = starts.copy()
    while span > 1:
        half = span // 2
        last += (entries[last + half] <= numbers) * half
        span -= half
    last -= starts - 1
    return last
