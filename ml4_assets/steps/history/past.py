"""A table's own rows as the events of a timeline, and what a row can see of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ml4_assets.archive import stored
from ml4_assets.columns import Column, Floats, Ints, Levels
from ml4_assets.steps.timeline import SECOND, Timeline, clock, in_order

Ids = NDArray[np.uint64]
"""Hashes that stand for levels or numbers. Missing is 0."""
STATISTICS = ("MEAN", "STD", "MIN", "MAX")
_CELLS = 2**16
"""Windows are summarised in blocks that fit the processor's cache."""


def ids_of(column: Column) -> Ids:
    if isinstance(column, Levels):
        hashes = pd.util.hash_array(column.values, categorize=False)
        return np.append(hashes, np.uint64(0))[column.codes]
    numbers = clock(column) + 0.0  # which makes -0.0 equal to 0.0
    return np.where(np.isnan(numbers), np.uint64(0), ~numbers.view(np.uint64))


@stored("history.log")
@dataclass(frozen=True, eq=False)
class Log:
    """Each row's entity, time and values. The last axis of every array runs over rows."""

    entities: Ids
    times: Floats
    values: Floats
    """The series to look back on."""
    ids: Ids
    """The columns whose distinct values are counted."""
    carried: Floats
    """What rows that were let go leave behind: each series' EWMA and the count of rows, as they
    stood after an entity's oldest kept instant. Missing on all other rows."""

    @classmethod
    def of(cls, entity: Column | None, time: NDArray[Any], values: Any, ids: Any = ()) -> "Log":
        """With no ``entity``, the whole table is one."""
        n_rows = len(time)
        return cls(
            np.ones(n_rows, dtype=np.uint64) if entity is None else ids_of(entity),
            clock(time),
            np.array(values, dtype=np.float64).reshape(len(values), n_rows),
            np.array([ids_of(column) for column in ids], np.uint64).reshape(len(ids), n_rows),
            np.full((len(values) + 1, n_rows), np.nan),
        )

    def __len__(self) -> int:
        return len(self.times)

    def take(self, rows: Ints) -> "Log":
        return Log(*(array.take(rows, axis=-1) for array in vars(self).values()))

    def joined(self, other: "Log") -> "Log":
        if not len(self):
            return other
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Log(*(np.concatenate(pair, axis=-1) for pair in pairs))


class Past:
    """Rows of one instant have no order, so an instant's value is their mean.

    A row's past is given by its *end*: the position of the last instant that it may see.
    """

    def __init__(self, known: Log, new: Log) -> None:
        """Where ``known`` has an instant, ``new`` rows at that instant are taken as repeats."""
        self.log = log = known.joined(new)
        entities, self._entities = pd.factorize(log.entities, sort=True)
        entities[log.entities == 0] = -1
        self.rows = in_order(entities, log.times)
        # One more entity, with no rows, stands for a missing or unknown one.
        self.timeline = timeline = Timeline(
            entities[self.rows], log.times[self.rows], len(self._entities) + 1
        )
        positions = np.full(len(log), -1)
        positions[self.rows] = timeline.positions
        self.own = positions[len(known) :]
        """Each new row's instant, or -1 if it has no entity or time."""
        self._carried = np.full((len(log.carried), len(timeline)), np.nan)
        self._carried[:, positions[: len(known)]] = known.carried
        self._counted = np.ones(len(self.rows), dtype=bool)
        if len(known):
            is_known = self.rows < len(known)
            self._counted = is_known | (timeline.total(is_known) == 0)[timeline.positions]

    @cached_property
    def means(self) -> list[Floats]:
        return [
            self.timeline.mean(np.where(self._counted, series[self.rows], np.nan))
            for series in self.log.values
        ]

    @cached_property
    def rows_up_to(self) -> Floats:
        """The rows up to and with each position, whatever their entity."""
        return self.timeline.total(self._counted).cumsum()

    def ids(self, column: int) -> Ids:
        """Return what each event holds of a column whose distinct values are counted."""
        return np.where(self._counted, self.log.ids[column][self.rows], np.uint64(0))

    def totals(self) -> Floats:
        """Return the entity's count of rows after each instant, with those that were let go."""
        starts, shifts = self.timeline.starts[:-1], self._carried[-1] - self.rows_up_to
        shifts[starts] = -self.rows_up_to[starts]
        return self.rows_up_to + self.timeline.latest(shifts)

    def ewma(self, series: int, alpha: float) -> Floats:
        """Return a series' moving average after each instant. Missing values are passed over."""
        pinned = ~np.isnan(carried := self._carried[series])
        return self.timeline.smooth(np.where(pinned, carried, self.means[series]), alpha, pinned)

    def ends(self, entities: Ids, times: Floats) -> Ints:
        """Return the ends of rows that are not among the events."""
        at = self._entities.searchsorted(entities)
        found = (np.append(self._entities, np.uint64(0))[at] == entities) & ~np.isnan(times)
        return self.timeline.before(np.where(found, at, len(self._entities)), np.nan_to_num(times))

    def lag(self, per_instant: Floats, ends: Ints, steps: int = 1) -> Floats:
        """Return the value ``steps`` instants back, or NaN for a row that does not see so far."""
        return per_instant.take(self.timeline.back(ends, steps - 1))

    def seconds_since(self, ends: Ints, times: Floats) -> Floats:
        latest = self.timeline.times[ends]
        return np.where(np.isinf(latest), np.nan, (times - latest) / SECOND)

    def rolling(self, per_instant: Floats, ends: Ints, window: int) -> Floats:
        """Return ``STATISTICS`` of the values present among the last ``window`` instants."""
        table, steps = np.empty((len(STATISTICS), len(ends))), np.arange(window)[:, np.newaxis]
        size = _CELLS // window + 1
        for rows in (slice(first, first + size) for first in range(0, len(ends), size)):
            table[:, rows] = _summarise(per_instant.take(self.timeline.back(ends[rows], steps)))
        return table

    def opens(self, span: float) -> Ints:
        """Return, for each position, where a window of ``span`` before it opens."""
        return self.timeline.before(self.timeline.entities, self.timeline.times - span)

    def tail(self, depth: int, span: float, alpha: float) -> Log:
        """Keep of each entity the last ``span`` of time and ``depth`` instants before that."""
        timeline = self.timeline
        starts, lasts = timeline.starts[:-1], timeline.starts[1:] - 1
        opens = timeline.before(np.arange(len(starts)), timeline.times[lasts] - span)
        oldest = np.maximum(opens - depth, starts) + 1
        at = timeline.positions
        kept = self._counted & (at >= oldest[timeline.entities[at].astype(int)])
        held = oldest <= lasts
        starts, oldest = starts[held], oldest[held]
        # An entity that loses no row carries nothing, and can still take in older ones.
        oldest = oldest[(oldest > starts + 1) | ~np.isnan(self._carried[-1, oldest])]
        states = [self.ewma(series, alpha) for series in range(len(self.means))]
        carried = np.full_like(self._carried, np.nan)
        carried[:, oldest] = [state[oldest] for state in (*states, self.totals())]
        return replace(self.log.take(self.rows[kept]), carried=carried[:, at[kept]])


def _summarise(seen: Floats) -> tuple[Floats, ...]:
    least, most = np.fmin.reduce(seen), np.fmax.reduce(seen)
    counts = len(seen) - np.isnan(seen).sum(axis=0)
    # Measured from the least, which keeps the digits of large values and turns gaps to zeros.
    above = np.fmax(seen - least, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = above.sum(axis=0) / counts
        squares = np.einsum("ij,ij->j", above, above) - counts * mean * mean
        return least + mean, np.sqrt(squares / (counts - 1)), least, most
