"""Answer many terms at once, from running totals over some entities' timelines."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from ml4_assets.columns import Bools, Floats, Ints, Levels
from ml4_assets.steps import runs
from ml4_assets.steps.related.database import Database, Link, Table, gathered
from ml4_assets.steps.related.terms import Field, Formula, Part, Series, Term, parts
from ml4_assets.steps.timeline import DAY, SECOND, Timeline, greatest_within

RECENT_WEIGHT = 0.15
"""The weight of the latest value in `recent`, an exponential moving average."""

_READINGS = ("total", "peak", "state", "since", "faded", "age")
# In events times series: what is summarised at once, and what is kept for single rows.
_SHARD_CELLS = 8_000_000
_KEPT_CELLS = 60_000_000
_FEW_ROWS = 64
_BLOCK_ROWS = 1_024
_EVERY = 2**40

_T = TypeVar("_T")


class Layout:
    """Where each part of some terms is found, so that a few array operations compute them all."""

    def __init__(self, terms: Sequence[Term]) -> None:
        made = [parts(term) for term in terms]
        every = dict.fromkeys(part for _, its in made for part in its)
        read = {name: [part for part in every if part.reading == name] for name in _READINGS}
        read["faded"].sort(key=lambda part: part.series.half_life or 0)
        spans = sorted({0.0, *(part.seconds for part in every if part.seconds)})
        lasts = sorted({_EVERY, *(part.last for part in every if part.last)})
        self.spans = np.round(np.array(spans) * SECOND)[:, np.newaxis]
        self.lasts = np.array(lasts)[:, np.newaxis]

        def edge(part: Part) -> int:
            if part.seconds:
                return spans.index(part.seconds)
            return len(spans) + lasts.index(part.last or _EVERY)

        self.series = {r: list(dict.fromkeys(p.series for p in read[r])) for r in _READINGS}
        self.rows = {r: _positions(self.series[r], [p.series for p in read[r]]) for r in _READINGS}
        self.edges = {r: np.array([edge(part) for part in read[r]], dtype=int) for r in _READINGS}
        self.peak_edges, self.peak_windows = np.unique(self.edges["peak"], return_inverse=True)
        self.half_lives = (
            np.array([s.half_life for s in self.series["faded"]])[:, np.newaxis] * SECOND
        )
        half_lives = self.half_lives[:, 0].tolist()
        self.fading_alike = [
            (life, slice(half_lives.index(life), half_lives.index(life) + half_lives.count(life)))
            for life in set(half_lives)
        ]
        self.n_terms, self.width = len(terms), sum(map(len, self.series.values()))

        stacked = {part: at for at, part in enumerate(p for r in _READINGS for p in read[r])}
        alike: dict[Formula, list[list[int]]] = defaultdict(list)
        for term, (formula, its) in enumerate(made):
            alike[formula].append([term, *(stacked[part] for part in its)])
        self.formulas = [(f, np.array(at).T[0], np.array(at).T[1:]) for f, at in alike.items()]


def _positions(listed: list[Series], wanted: list[Series]) -> Ints:
    at = {series: position for position, series in enumerate(listed)}
    return np.array([at[series] for series in wanted], dtype=int)


class Reader:
    """Computes terms for any keys and cutoffs, a bounded share of the events at a time."""

    def __init__(
        self,
        database: Database,
        table: Table,
        route: tuple[Link, ...],
        joins: Sequence[Link],
        terms: Sequence[Term],
        keeps: bool = True,
    ) -> None:
        """With ``keeps``, running totals that are small enough stay in memory for single rows."""
        self.database, self.table, self.layout = database, table, Layout(terms)
        self.joins = {link.column: link for link in joins}
        self.events = database.events(table, route)
        self._keeps = keeps and len(self.events.rows) * self.layout.width <= _KEPT_CELLS
        self._halves: list[Reader] = []
        # One entity's events are never split, so where they are very many the terms are.
        if len(terms) > 1 and self.events.most * self.layout.width > _KEPT_CELLS:
            halves = (terms[: len(terms) // 2], terms[len(terms) // 2 :])
            self._halves = [Reader(database, table, route, joins, half, False) for half in halves]

    def read(self, keys: Levels, cutoffs: Floats) -> Floats:
        """Return terms by rows. A row with no key or no cutoff gets missing values."""
        if self._halves:
            return np.concatenate([half.read(keys, cutoffs) for half in self._halves])
        entities, events = self.events.entities(keys), self.events
        rows = ((entities >= 0) & ~np.isnan(cutoffs)).nonzero()[0]
        answers = np.full((self.layout.n_terms, len(keys)), np.nan)
        if 0 < len(rows) <= _FEW_ROWS and self._keeps:
            answers[:, rows] = self._whole.read(entities[rows], cutoffs[rows])
            return answers
        rows = rows[np.lexsort((cutoffs[rows], entities[rows]))]
        asked, own = np.unique(entities[rows], return_inverse=True)
        cells = (events.starts[asked + 1] - events.starts[asked] + 1).cumsum() * self.layout.width
        shards = [*np.unique(cells // _SHARD_CELLS, return_index=True)[1], len(asked)]
        for first, end in pairwise(shards):
            summary = Summary(self, asked[first:end])
            start, stop = own.searchsorted([first, end])
            for at in range(start, stop, _BLOCK_ROWS):
                block = slice(at, min(at + _BLOCK_ROWS, stop))
                answers[:, rows[block]] = summary.read(own[block] - first, cutoffs[rows[block]])
        return answers

    def owner(self, field: Field) -> Table:
        return self.joins[field[0]].parent if len(field) > 1 else self.table

    @cached_property
    def _whole(self) -> "Summary":
        return Summary(self, np.arange(self.events.n_entities))


class Summary:
    """The series of some entities, which it numbers from 0."""

    def __init__(self, reader: Reader, entities: Ints) -> None:
        source, self._layout = _Source(reader, entities), reader.layout
        self._timeline, self._unit = source.timeline, DAY if reader.table.dated else SECOND

        def table(reading: str) -> Floats:
            series = self._layout.series[reading]
            rows = np.empty((len(series), len(self._timeline)))
            for row, one in zip(rows, series, strict=True):
                row[:] = source.series(reading, one)
            return rows

        self._totals, self._peaks, self._states, self._times, self._faded = map(
            table, _READINGS[:-1]
        )
        for half_life, rows in self._layout.fading_alike:
            self._timeline.fade(self._faded[rows], half_life)
        self._timeline.accumulate(self._totals)
        self._offsets = self._layout.rows["total"][:, np.newaxis] * len(self._timeline)

    def read(self, entities: Ints, cutoffs: Floats) -> Floats:
        layout, timeline = self._layout, self._timeline
        edges = timeline.before(entities, cutoffs - layout.spans)
        ends = edges[0]
        edges = np.concatenate([edges, np.maximum(ends - layout.lasts, timeline.starts[entities])])
        opens = edges.take(layout.edges["total"], axis=0)
        found = [self._totals.take(self._offsets + ends) - self._totals.take(self._offsets + opens)]
        if len(self._peaks):
            opens = edges.take(layout.peak_edges, axis=0).T
            peaks = greatest_within(self._peaks, opens.ravel(), ends.repeat(opens.shape[1]))
            found.append(
                peaks.reshape(-1, *opens.shape)[layout.rows["peak"], :, layout.peak_windows]
            )
        if len(self._states):
            found.append(self._states.take(ends, axis=1).take(layout.rows["state"], axis=0))
        if len(self._times):
            times = self._times.take(ends, axis=1).take(layout.rows["since"], axis=0)
            found.append((cutoffs - times) / self._unit)
        if len(self._faded):
            fading = np.exp2((timeline.times[ends] - cutoffs) / layout.half_lives)
            found.append(self._faded.take(ends, axis=1) * fading)
        if len(layout.edges["age"]):
            opens = edges.take(layout.edges["age"], axis=0)
            firsts = np.where(opens < ends, timeline.times[np.minimum(opens + 1, ends)], np.nan)
            found.append((cutoffs - firsts) / self._unit)
        stacked, answers = np.concatenate(found), np.empty((layout.n_terms, len(ends)))
        with np.errstate(invalid="ignore", divide="ignore"):
            for formula, terms, its in layout.formulas:
                answers[terms] = formula(*stacked.take(its, axis=0))
        answers[np.isinf(answers)] = np.nan
        return answers


def _once(method: Callable[["_Source", Field], _T]) -> Callable[["_Source", Field], _T]:
    """Remember a method's results for as long as its source lives, and no longer."""

    @wraps(method)
    def remembered(source: "_Source", field: Field) -> _T:
        if (key := (method.__name__, field)) not in source.read:
            source.read[key] = method(source, field)
        found: _T = source.read[key]
        return found

    return remembered


class _Source:
    """Some entities' events, in order."""

    def __init__(self, reader: Reader, entities: Ints) -> None:
        self._reader, events = reader, reader.events
        firsts, ends = events.starts[entities], events.starts[entities + 1]
        at = runs.positions(firsts, ends)
        self._rows, self._times = events.rows.take(at).astype(np.intp), events.times.take(at)
        owners = np.arange(len(entities)).repeat(ends - firsts)
        self.timeline = Timeline(owners, self._times, len(entities))
        self.read: dict[tuple[str, Field], Any] = {}

    def series(self, reading: str, series: Series) -> Floats:
        timeline, chosen = self.timeline, None
        if series.where:
            chosen = self._chosen((*series.where, str(series.level)))
        if series.holds == "events":
            return timeline.total(chosen)
        if series.holds == "instants":
            return np.minimum(timeline.total(chosen), 1)
        if series.holds == "time":
            return timeline.latest(np.where(timeline.total(chosen), timeline.times, np.nan))
        if series.holds == "level":
            codes = self._codes(series.column)
            return timeline.latest(timeline.greatest(np.where(codes < 0, np.nan, codes)))
        centred = series.holds in ("offsets", "squares")
        values = (self._offsets if centred else self._numbers)(series.column)
        if chosen is not None:
            values = np.where(chosen, values, np.nan)
        if reading == "peak":
            return timeline.greatest(-values if series.holds == "negated" else values)
        if series.holds == "value":
            return timeline.latest(timeline.mean(values))
        if series.holds == "average":
            return timeline.smooth(timeline.mean(values), RECENT_WEIGHT)
        absent = np.isnan(values)
        if series.holds in ("present", "absent"):
            return timeline.total(absent if series.holds == "absent" else ~absent)
        values = np.where(absent, 0, values) if absent.any() else values
        return timeline.total(values * values if series.holds == "squares" else values)

    @_once
    def _chosen(self, condition: Field) -> Bools:
        """Mark the events that have a level, which is given after its field."""
        field, level = condition[:-1], condition[-1]
        values = self._levels(field).values
        code = values.searchsorted(level)
        held = code < len(values) and values[code] == level
        return np.asarray(self._codes(field) == (code if held else -2))

    def _levels(self, field: Field) -> Levels:
        return self._reader.database.sorted_levels(self._reader.owner(field), field[-1])

    @_once
    def _holders(self, links: Field) -> Ints:
        """Return the rows that hold a field. A parent counts if it was known with the event."""
        if not links:
            return self._rows
        database, link = self._reader.database, self._reader.joins[links[0]]
        rows = database.parents(self._reader.table, link).take(self._rows)
        if link.parent.is_timed:
            rows = np.where(gathered(database.known(link.parent), rows) <= self._times, rows, -1)
        return rows

    @_once
    def _numbers(self, field: Field) -> Floats:
        reader = self._reader
        return reader.database.numbers(reader.owner(field), field[-1], self._holders(field[:-1]))

    @_once
    def _codes(self, field: Field) -> Ints:
        rows, codes = self._holders(field[:-1]), self._levels(field).codes
        return np.where(rows < 0, -1, codes.take(rows)) if len(codes) else np.full(len(rows), -1)

    @_once
    def _offsets(self, field: Field) -> Floats:
        """Measure values from the entity's first, so that their squares keep their digits."""
        values, timeline = self._numbers(field), self.timeline
        return values - timeline.first(timeline.greatest(values)).take(timeline.positions)
