"""The columns that look like an entity's key or like a row's time, and the splits they imply."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ml4_assets.columns import Column, Columns, Floats, Ints, Levels, factorize, is_missing
from ml4_assets.columns.durations import CLOCK_FORMATS
from ml4_assets.columns.names import name_words
from ml4_assets.config import Ml4Config
from ml4_assets.evaluation.structure.copies import copy_groups, pairs_within
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.instruments import as_numbers
from ml4_assets.planning.roles.text import holds_words
from ml4_assets.splits import Isolation

Kind = Literal["new_entities", "distinct_rows", "later_rows"]

_ENTITY_WORDS = {
    *("id", "uuid", "guid", "key", "nbr", "serial", "email", "account", "user", "customer"),
    *("client", "member", "patient", "subject", "participant", "person", "student", "employee"),
    *("household", "speaker", "author", "player", "device", "machine", "engine", "session"),
}
_NAMING_WORDS = {"name", "no", "num", "number", "code", "ref"}
_TIME_WORDS = {
    *("date", "datetime", "time", "timestamp", "ts", "t", "epoch", "step", "period"),
    *("year", "quarter", "month", "week", "day"),
}
# These date something in a row's past, and new rows do not come in their order.
_ATTRIBUTE_WORDS = {"birth", "birthdate", "birthday", "dob", "born", "hire", "hired", "built"}
_FEWEST_ENTITIES, _MANY_ENTITIES = 12, 50
_SMALL_ENTITY = 20
_FEWEST_TIMES = 5
# The least share of the labels' variance that entities must explain to be worth a probe.
_EXPLAINED = 0.15
_MOST_PROBED = 2


@dataclass(frozen=True, eq=False)
class StricterSplit:
    kind: Kind
    column: str | None
    isolation: Isolation
    """The keys of the split, had the column been declared."""

    @property
    def setting(self) -> str:
        return "split.time_column" if self.kind == "later_rows" else "split.group_column"


def entity_splits(data: Dataset) -> Iterator[StricterSplit]:
    """Yield the likeliest keys of repeated entities, and last the rows' near copies."""
    found, undrawn = [], replace(data.isolation, draws=None)
    for name, column in data.columns.items():
        if _holds_codes(column):
            groups = _groups(column)
            share = _explained(data, groups)
            if share >= _EXPLAINED and (rank := _likeness(name, groups, data.columns)):
                found.append((rank, share, name, groups))
    for *_, name, groups in sorted(found, key=lambda f: f[:2], reverse=True)[:_MOST_PROBED]:
        yield StricterSplit("new_entities", name, replace(undrawn, groups=groups))
    groups = copy_groups(data.columns)
    if _explained(data, groups) >= _EXPLAINED:
        yield StricterSplit("distinct_rows", None, replace(undrawn, groups=groups))


def time_splits(data: Dataset, cfg: Ml4Config) -> Iterator[StricterSplit]:
    """Yield the dates, and the numbers named for time: first those that the rows are sorted by."""
    order = np.arange(len(data)) if data.origin is None else np.argsort(data.origin)
    found = []
    for name, column in data.columns.items():
        words, dated = set(name_words(name)), name in cfg.data.date_columns
        is_span = cfg.data.decimal_marks.get(name) in CLOCK_FORMATS  # or a time of day
        if isinstance(column, Levels) or is_span or not (dated or words & _TIME_WORDS):
            continue
        times = as_numbers(column)
        missing = np.isnan(times)
        if missing.mean() > 0.1 or len(np.unique(times)) < _FEWEST_TIMES:
            continue
        steps = np.diff(times[order][~missing[order]])
        ordered = bool((steps >= 0).all() or (steps <= 0).all())
        if ordered or (not words & _ATTRIBUTE_WORDS if dated else _is_a_clock(words, times)):
            found.append((ordered, dated, name, np.where(missing, np.nanmin(times), times)))
    for *_, name, times in sorted(found, key=lambda f: f[:2], reverse=True)[:_MOST_PROBED]:
        yield StricterSplit("later_rows", name, replace(data.isolation, times=times))


def _is_a_clock(words: set[str], times: Floats) -> bool:
    """In unsorted rows `day` may be a weekday and `time` a duration, but not past 366."""
    return words <= _TIME_WORDS and bool(np.nanmin(times) > 366 or words & {"step", "period", "t"})


def _holds_codes(column: Column) -> bool:
    return isinstance(column, Levels) or (
        column.dtype.kind == "f" and not np.any(as_numbers(column) % 1 > 0)
    )


def _groups(column: Column) -> Ints:
    """A row with no value is a group of its own."""
    return factorize(np.where(is_missing(column), -1.0 - np.arange(len(column)), factorize(column)))


def _likeness(name: str, groups: Ints, columns: Columns) -> int:
    """Count the signs that a column names entities, where a category would describe them."""
    sizes = np.bincount(groups)
    if np.count_nonzero(sizes > 1) < _FEWEST_ENTITIES or sizes.max() > len(groups) / 4:
        return 0
    rows, fixed = np.concatenate(pairs_within(groups)), []
    for other in columns.keys() - {name}:
        later, first = np.split(factorize(columns[other][rows]), 2)
        # A column that seldom varies is the same within any group.
        if np.bincount(later).max() < 0.95 * len(later):
            fixed.append(np.mean(later == first) > 0.98)
    words = [word for word in name_words(name) if word not in _NAMING_WORDS]
    small = len(sizes) >= _MANY_ENTITIES and np.median(sizes[groups]) <= _SMALL_ENTITY
    coded = isinstance(key := columns[name], Levels) and not holds_words(key)
    named = bool(words) and words[-1] in _ENTITY_WORDS
    described = sum(fixed) >= max(2, len(fixed) / 2)
    return int(named) + int(described) + int(small and (coded or sizes.std() < sizes.mean() / 4))


def _explained(data: Dataset, groups: Ints) -> float:
    """Return the share of the labels' variance that groups explain beyond chance.

    It is scaled by the share of rows that have company, as only those can gain by it.
    """
    sizes, slots = np.bincount(groups), data.y.slots()
    within = sum(np.sum((y - (np.bincount(groups, y) / sizes)[groups]) ** 2) for y in slots)
    total, freedom = slots.var(axis=1).sum(), len(groups) - len(sizes)
    if not total or not freedom:
        return 0.0
    return float((1 - within / freedom / total) * np.mean(sizes[groups] > 1))
