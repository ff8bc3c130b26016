"""Each entity's instants in order, with no loop over entities."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ml4_assets.columns import Bools, Floats, Ints
from ml4_assets.steps import runs
from ml4_assets.steps.history.log import Ids, Log


class Timeline:
    """Sorts a log into events: an event is all of one entity's rows at one instant.

    Rows of one instant have no order, so an event's value is their mean. A *cursor* is a position
    among the events: what lies from the entity's first event up to it is the past.
    """

    def __init__(self, known: Log, new: Log) -> None:
        """Where ``known`` has an instant, ``new`` rows at that instant are taken as repeats."""
        log = known.joined(new)
        placed = log.placed().nonzero()[0]
        entity, self.entities = pd.factorize(log.entities[placed], sort=True)
        self.instants, rank = np.unique(log.times[placed], return_inverse=True)
        # One integer per row, which sorts by entity and then by time.
        keys = entity * (len(self.instants) + 1) + rank
        order = np.argsort(keys)
        keys, rows = keys[order], placed[order]
        opens = _changes(keys)
        events = opens.cumsum() - 1

        self.keys = keys[opens]
        self.entity, self.rank = np.divmod(self.keys, len(self.instants) + 1)
        self.times = self.instants[self.rank]
        self.starts = self.entity.searchsorted(np.arange(len(self.entities) + 1))
        self.first = self.starts[self.entity]
        """Each event's entity's first event."""
        cursors = np.full(len(log), -1)
        cursors[rows] = events
        self.cursors = cursors[len(known) :]
        """Each new row's event, or -1 if it has no entity or time."""

        if len(known):
            is_known = np.zeros(len(self), dtype=bool)
            is_known[events[rows < len(known)]] = True
            counted = (rows < len(known)) | ~is_known[events]
            rows, events = rows[counted], events[counted]
        self.log, self.rows, self.events = log, rows, events
        self.carried = np.full((len(log.carried), len(self)), np.nan)
        self.carried[:, cursors[: len(known)]] = known.carried

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def means(self) -> list[Floats]:
        return [self._mean(series[self.rows]) for series in self.log.values]

    @cached_property
    def rows_before(self) -> Ints:
        """The rows in all events before each cursor, whatever their entity."""
        return np.append(0, np.bincount(self.events, minlength=len(self)).cumsum())

    def totals(self) -> Floats:
        """Return the entity's count of rows after each event."""
        # Counting starts from a carried total where there is one, else at the entity's start.
        pinned = ~np.isnan(self.carried[-1])
        base = np.maximum.accumulate(np.where(pinned, np.arange(len(self)), self.first))
        upto = self.rows_before[1:]
        at_base = np.where(pinned, self.carried[-1], np.diff(self.rows_before))
        totals: Floats = upto - upto[base] + at_base[base]
        return totals

    def ewma(self, series: int, alpha: float) -> Floats:
        """Return a series' moving average after each event. Missing values are passed over."""
        values, carried = self.means[series], self.carried[series]
        pinned = ~np.isnan(carried)
        present = pinned | ~np.isnan(values)
        values, entity = np.where(pinned, carried, values)[present], self.entity[present]
        restarts = pinned[present] | _changes(entity)
        # Each average is decay * previous + level. Composing these maps over doubling spans
        # takes a few passes, and lets no rounding cross from one entity to the next.
        decay, level = (1 - alpha) * ~restarts, np.where(restarts, values, alpha * values)
        span = 1
        while decay.any():
            level[span:] += decay[span:] * level[:-span]
            decay[span:] *= decay[:-span]
            span *= 2
        latest = present.cumsum() - 1
        same = np.append(entity, -1)[latest] == self.entity
        return np.where(same, np.append(level, np.nan)[latest], np.nan)

    def locate(self, entities: Ids, times: Floats) -> tuple[Ints, Ints]:
        """Return cursors after the events strictly before ``times``, and how many those are."""
        if not len(self):
            return np.zeros(len(times), dtype=int), np.zeros(len(times), dtype=int)
        entity = self.entities.searchsorted(entities).clip(max=len(self.entities) - 1)
        cursors = self._cursors(entity, self.instants.searchsorted(times))
        found = (self.entities[entity] == entities) & ~np.isnan(times)
        return cursors, (cursors - self.starts[entity]) * found

    def window_starts(self, span: float) -> Ints:
        """Return, for each event, the entity's first event that is at most ``span`` older."""
        return self._cursors(
            self.entity, self.instants.searchsorted(self.instants - span)[self.rank]
        )

    def tail(self, depth: int, span: float, alpha: float) -> Log:
        """Keep of each entity the last ``span`` of time and ``depth`` events before that."""
        ends = self.starts[1:]
        oldest = np.maximum(self.window_starts(span)[ends - 1] - depth, self.starts[:-1])
        kept = runs.positions(self.rows_before[oldest], self.rows_before[ends])
        states = [self.ewma(series, alpha) for series in range(len(self.means))]
        carried = np.full_like(self.carried, np.nan)
        carried[:, oldest] = [state[oldest] for state in (*states, self.totals())]
        # An entity that loses no row carries nothing, and can still take in older ones.
        carried[:, (np.arange(len(self)) == self.first) & np.isnan(self.carried[-1])] = np.nan
        return replace(self.log.take(self.rows[kept]), carried=carried[:, self.events[kept]])

    def _cursors(self, entity: Ints, rank: Ints) -> Ints:
        return np.asarray(self.keys.searchsorted(entity * (len(self.instants) + 1) + rank))

    def _mean(self, values: Floats) -> Floats:
        if len(values) == len(self):
            return values
        present = ~np.isnan(values)
        events = self.events[present]
        with np.errstate(invalid="ignore"):
            means: Floats = np.bincount(events, values[present], len(self)) / np.bincount(
                events, minlength=len(self)
            )
        return means


def _changes(ordered: Ints) -> Bools:
    """Mark the first of each run of equal values."""
    changes = np.ones(len(ordered), dtype=bool)
    changes[1:] = ordered[1:] != ordered[:-1]
    return changes
