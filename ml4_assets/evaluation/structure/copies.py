"""Rows that all but repeat one another, found by hashing them on a few columns at a time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from ml4_assets.columns import Column, Columns, Ints, Levels, factorize
from ml4_assets.planning.instruments import as_numbers

_ROUNDS = 12
_BINS = 10
# A round adds columns until chance would match one row in the first of these; the second will do.
_WANTED_ODDS, _LEAST_ODDS = 100, 10
# A group with more of the rows than this is a common pattern, and no set of copies.
_LARGEST_SHARE = 0.05
_MOST_PAIRS = 2_000


@dataclass(frozen=True, eq=False)
class _Coded:
    codes: Ints
    surprise: float
    """Minus the log of the chance that two rows share a code."""


def copy_groups(columns: Columns) -> Ints:
    """Number the rows, so that near copies share a number.

    Each round joins the rows that agree on some random columns, enough of them that agreeing by
    chance is rare. Every other round compares numbers by quantile, to join jittered copies too.
    The last takes the columns on which the copies found so far agree most.
    """
    exact = cache(lambda name: _coded(columns[name]))
    names, rng = list(columns), np.random.default_rng(0)
    groups: Ints = np.arange(columns.n_rows)
    for number in range(_ROUNDS):
        drawn = [names[i] for i in rng.permutation(len(names))]
        binned = (_coded(_binned(columns[name], rng.random())) for name in drawn)
        groups = _joined(groups, binned if number % 2 else map(exact, drawn))
    later, first = pairs_within(groups)
    if not len(later):
        return groups

    def disagreement(name: str) -> float:
        cells = columns[name][np.concatenate([later, first])]
        return float(np.mean(np.not_equal(*np.split(factorize(cells), 2))))

    return _joined(groups, map(exact, sorted(names, key=disagreement)))


def pairs_within(groups: Ints) -> tuple[Ints, Ints]:
    """Return some rows that are not the first of their group, and for each the first."""
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
    later = np.flatnonzero(firsts[group] != np.arange(len(groups)))
    later = later[:: len(later) // _MOST_PAIRS + 1]
    return later, firsts[group[later]]


def _joined(groups: Ints, columns: Iterable[_Coded]) -> Ints:
    """Merge the groups of rows that agree on the first few of these columns."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_rows = len(groups)
    key, surprise = np.zeros(n_rows, dtype=np.int64), 0.0
    # Where hardly a value repeats, even copies do not agree.
    for column in (column for column in columns if column.codes.max() < 0.95 * n_rows):
        key, surprise = pd.factorize(key * n_rows + column.codes)[0], surprise + column.surprise
        if surprise >= math.log(_WANTED_ODDS * n_rows):
            break
    if surprise < math.log(_LEAST_ODDS * n_rows):
        return groups
    links = coo_array((np.ones(n_rows), (groups, n_rows + key)), shape=(2 * n_rows,) * 2)
    joined: Ints = pd.factorize(connected_components(links, directed=False)[1][groups])[0]
    return joined if np.bincount(joined).max() <= _LARGEST_SHARE * n_rows else groups


def _binned(column: Column, shift: float) -> Column:
    """Shifting the edges keeps the copies that straddle one from being parted in every round."""
    if isinstance(column, Levels):
        return column
    numbers = as_numbers(column)
    sample = np.sort(numbers[:: len(numbers) // 10_000 + 1])
    edges = sample[((np.arange(_BINS) + shift) / _BINS * len(sample)).astype(int)]
    return np.searchsorted(edges, numbers).astype(np.float64)


def _coded(column: Column) -> _Coded:
    codes = factorize(column)
    return _Coded(codes, -math.log(np.sum((np.bincount(codes) / len(codes)) ** 2)))
