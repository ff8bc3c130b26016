"""Searches the holdout for groups of rows on which the error is clearly worse than elsewhere."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from ml4_assets.columns import Bools, Column, Floats, Ints, Levels, is_missing
from ml4_assets.evaluation.metrics import Scored

_MOST_SEGMENTS, _MOST_COLUMNS, _MOST_LEVELS, _SEARCHED_ROWS = 5, 60, 12, 20_000
_LEAST_ROWS, _LEAST_RATIO = 20, 1.3
# The chance of reporting any segment of a model that is equally good everywhere.
_FALSE_ALARMS = 0.05
_CUTS = (0.1, 0.25, 0.5, 0.75, 0.9)


class Segment(TypedDict):
    segment: str
    """One or two conditions, such as ``shop is north and price > 40``."""
    columns: list[str]
    rows: int
    error: float
    """Log loss, or a regression's mean absolute error."""
    error_elsewhere: float


@dataclass(frozen=True, eq=False)
class _Condition:
    text: str
    columns: tuple[str, ...]
    holds: Bools

    def __and__(self, other: "_Condition") -> "_Condition":
        text = f"{self.text} and {other.text}"
        return _Condition(text, self.columns + other.columns, self.holds & other.holds)


@dataclass(frozen=True, eq=False)
class _Errors:
    """Each row's error and weight, and its group: rows of one group do not vary independently."""

    values: Floats
    weights: Floats
    groups: Ints

    def take(self, rows: Ints) -> "_Errors":
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        return _Errors(self.values[rows], self.weights[rows], groups)

    def means(self, inside: Bools) -> tuple[float, float]:
        sums = np.bincount(inside, self.values * self.weights) / np.bincount(inside, self.weights)
        return float(sums[1]), float(sums[0])

    def chance(self, inside: Bools) -> float:
        """Return the log of the chance that rows like the others would look so much worse."""
        from scipy.special import stdtr

        n_groups = np.count_nonzero(np.bincount(self.groups[inside]))
        if not _LEAST_ROWS <= inside.sum() <= 0.6 * len(inside) or n_groups < 3:
            return 0
        own, rest = self.means(inside)
        if own <= _LEAST_RATIO * rest:
            return 0
        shares = self.weights / np.bincount(inside, self.weights)[inside.astype(int)]
        pulls = shares * np.where(inside, self.values - own, rest - self.values)
        spread = np.linalg.norm(np.bincount(self.groups, pulls)) + 1e-9 * own
        t = (own - rest) / spread
        # Past what a float can hold, the larger statistic is still the clearer.
        return float(np.log(p) if (p := stdtr(n_groups - 1, -t)) > 1e-300 else -700 - t)


def weak_segments(scored: Scored, names: Iterable[str]) -> list[Segment]:
    """Return the clearest few, by conditions on these columns. Most models have some or none."""
    data, rows = scored.data, scored.data.isolation.sample(_SEARCHED_ROWS)
    groups = np.arange(len(data)) if data.isolation.groups is None else data.isolation.groups
    errors = _Errors(scored.row_errors(), data.row_weights, groups)
    singles = [c for n in list(names)[:_MOST_COLUMNS] for c in _conditions(n, data.columns[n])]
    found: list[Segment] = []
    # Each search leaves out the rows of earlier finds, so that no segment repeats another.
    while len(found) < _MOST_SEGMENTS and (best := _clearest(singles, errors.take(rows), rows)):
        own, rest = errors.means(best.holds)
        if own <= _LEAST_RATIO * rest:
            break
        found.append(
            Segment(
                segment=best.text,
                columns=list(best.columns),
                rows=int(best.holds.sum()),
                error=own,
                error_elsewhere=rest,
            )
        )
        rows = rows[~best.holds[rows]]
    return found


def _clearest(singles: list[_Condition], errors: _Errors, rows: Ints) -> _Condition | None:
    def chance(condition: _Condition) -> float:
        return errors.chance(condition.holds[rows])

    limit = np.log(_FALSE_ALARMS / (len(singles) + 1))
    single = min(singles, key=chance, default=None)
    if single is None or chance(single) >= limit:
        return None
    # A second condition must make the case as much clearer as the first had to be.
    pair = min((single & other for other in singles), key=chance)
    return pair if chance(pair) < chance(single) + limit else single


def _conditions(name: str, column: Column) -> Iterator[_Condition]:
    if (missing := is_missing(column)).any():
        yield _Condition(f"{name} is missing", (name,), missing)
    if isinstance(column, Levels):
        counts = column.counts()
        for code in np.argsort(-counts, kind="stable")[:_MOST_LEVELS]:
            if counts[code] >= _LEAST_ROWS:
                yield _Condition(f"{name} is {column.values[code]}", (name,), column.codes == code)
        return
    present = np.sort(column[~missing])
    for cut in np.unique(present[(np.array(_CUTS) * len(present)).astype(int)[: len(present)]]):
        shown = str(cut.astype("datetime64[s]")) if cut.dtype.kind == "M" else f"{cut:.12g}"
        shown = shown.removesuffix("T00:00:00").replace("T", " ")
        yield _Condition(f"{name} <= {shown}", (name,), column <= cut)
        yield _Condition(f"{name} > {shown}", (name,), column > cut)
