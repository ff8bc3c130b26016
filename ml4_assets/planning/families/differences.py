"""The gap between two columns that move together, such as a start and an end.

Neither says anything alone, so trees never split on the pair and mining cannot find it.
"""

from collections.abc import Collection

import numpy as np

from ml4_assets.columns import Column, Columns, Floats
from ml4_assets.columns.arrays import seconds
from ml4_assets.config import Ml4Config
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.instruments import Table, importance
from ml4_assets.steps.interactions.arithmetic import Arithmetic, Term

_ROWS = 500
_MOST = 15
_NEIGHBOURS = 5
# Trees can spell out the gap between numbers of so few values.
_FEW_VALUES = 12
# The gap's spread, as a share of the columns' own. Trees can follow a wider gap, and mine it.
_NARROW = 0.25
_ROUNDS = 20


def plan_differences(draft: Draft) -> None:
    names = [name for name in draft.survivors if name not in draft.monotone]
    if terms := _close_pairs(draft.data.columns, names, draft.cfg):
        draft.add(Arithmetic(terms=terms), "These move together, which hides the gap from trees.")


def telling_pairs(data: Dataset, names: Collection[str], cfg: Ml4Config) -> set[str]:
    """Return the columns whose gap from another says more than either of the two."""
    if not (terms := _close_pairs(data.columns, names, cfg)):
        return set()
    gaps = Arithmetic(terms=terms).transform(data.columns)
    table = Table(data.columns.updated(gaps), [*names, *gaps])
    shares = dict(zip(table.names, importance("lgbm", data, table, cfg, _ROUNDS), strict=True))
    return {
        name
        for gap, (left, _, right) in zip(gaps, terms, strict=True)
        if shares[gap] > max(shares[left], shares[right])
        for name in (left, right)
    }


def _close_pairs(columns: Columns, names: Collection[str], cfg: Ml4Config) -> tuple[Term, ...]:
    """Return the closest pairs of numbers, and of dates, the larger of each first."""
    if not cfg.stateful_fe.add_close_differences:
        return ()
    some, found = slice(None, None, columns.n_rows // _ROWS + 1), list[tuple[float, Term]]()
    for role in (cfg.data.num_features, cfg.data.date_columns):
        alike = {name: _numbers(columns[name][some]) for name in sorted({*role} & {*names})}
        graded = [name for name, cells in alike.items() if len(np.unique(cells)) > _FEW_VALUES]
        if len(graded) > 1:
            found += _narrow_gaps(graded, np.array([alike[name] for name in graded]))
    return tuple(sorted(term for _, term in sorted(found)[:_MOST]))


def _numbers(column: Column) -> Floats:
    cells = np.asarray(column)
    return seconds(cells) if cells.dtype.kind == "M" else cells


def _narrow_gaps(names: list[str], table: Floats) -> list[tuple[float, Term]]:
    """Compare each row of ``table`` with the few whose middles are next above its own."""
    middles, spreads = _middles_and_spreads(table)
    order, found = np.argsort(middles, kind="stable"), list[tuple[float, Term]]()
    for step in range(1, min(len(names) - 1, _NEIGHBOURS) + 1):
        lower, upper = order[:-step], order[step:]
        gaps = table[upper] - table[lower]
        own = np.minimum(spreads[lower], spreads[upper])
        middle, spread = _middles_and_spreads(gaps)
        # A copy of a column, shifted or not, differs from it by rounding at most.
        varies = (np.abs(gaps - middle[:, np.newaxis]) > 1e-14 * np.abs(table[upper])).any(axis=1)
        for at in np.flatnonzero(varies & (spread < _NARROW * own)):
            left, right = (upper[at], lower[at]) if middle[at] >= 0 else (lower[at], upper[at])
            found.append((spread[at] / own[at], (names[left], "MI", names[right])))
    return found


def _middles_and_spreads(table: Floats) -> tuple[Floats, Floats]:
    """Return each row's median and interquartile range, far quicker than `np.nanquantile`."""
    places = np.outer((~np.isnan(table)).sum(axis=1), [1, 2, 3]) // 4
    low, middle, high = np.take_along_axis(np.sort(table), places, axis=1).T
    return middle, high - low
