"""The terms worth trying on a path: a few for each subject first, and then many for the best."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.planning.related.schema import Schema
from ml4_assets.steps.related.database import Table
from ml4_assets.steps.related.events import EventSummary
from ml4_assets.steps.related.terms import Field, Statistic, Term

_DAY = 86_400
# Whole weeks hold as many of each weekday.
_SPANS = (1, 10, 60, 600, 3_600, 6 * 3_600, *(_DAY * n for n in (1, 3, 7, 14, 28, 56, 91, 182)))
_SPANS += tuple(364 * _DAY * years for years in (1, 2, 4, 8))
_PLAIN_SPANS = tuple(digit * 10.0**power for power in range(-3, 13) for digit in (1, 3))
_MOST_WINDOWS = 6
_LAST = (3, 10, 30)
_COMMON = 0.02
_MOST_LEVELS = 8
_MOST_LAST_LEVELS = 50

EVENTS = Term("count")
"""The subject that every path has: its events themselves."""


@dataclass(frozen=True)
class Candidates:
    """A *subject* is a term without its statistic and window: a number, a level, or the events."""

    subjects: tuple[Term, ...]
    spans: tuple[float, ...]
    """Shortest first. Empty if the events have no time."""

    @classmethod
    def of(cls, step: EventSummary, schema: Schema, rows: Columns) -> "Candidates":
        subjects = [EVENTS, *_subjects(schema, step.table, ())]
        for link in step.joins:
            subjects += _subjects(schema, step.table, (link.column,))
        return cls(tuple(subjects), _spans(step, schema, rows))

    def few(self, subject: Term) -> list[Term]:
        """Return enough terms to tell whether a subject says anything."""
        if not self.spans:
            return self.many(subject)[:2]
        middle = self.spans[len(self.spans) // 2]
        if subject == EVENTS:
            counts = [Term("count", seconds=span) for span in (self.spans[0], middle)]
            return [*counts, Term("times", seconds=self.spans[-1]), Term("since_last")]
        if subject.statistic == "mean":
            terms = [replace(subject, statistic="sum", seconds=middle)]
            return [subject, replace(subject, last=_LAST[0]), *terms]
        if subject.statistic == "last_level":
            return [subject]
        return [subject, replace(subject, last=_LAST[1])]

    def many(self, subject: Term) -> list[Term]:
        if subject.statistic == "last_level":
            return [subject] if self.spans else []
        if not self.spans:
            return [replace(subject, statistic=name) for name in _TIMELESS[subject.statistic]]
        spans, lasts = [(s, None) for s in self.spans], [(None, n) for n in _LAST]
        windows: dict[str, list[tuple[float | None, int | None]]] = {
            "all": [(None, None)],
            "spans": [*spans],
            "lasts": [*lasts],
            "some": [*spans[1::2], lasts[1]],
            "trends": [*spans[:-1][1::2]],
        }
        fading = [
            replace(subject, statistic=name, seconds=span, fading=True)
            for name in _FADING[subject.statistic]
            for span in self.spans[1::2]
        ]
        return fading + [
            replace(subject, statistic=name, seconds=seconds, last=last)
            for name, kinds in _TIMED[subject.statistic].items()
            for kind in kinds.split()
            for seconds, last in windows[kind]
        ]


_TIMELESS: dict[Statistic, tuple[Statistic, ...]] = {
    "count": ("count",),
    "mean": ("mean", "sum", "min", "max", "std"),
    "share": ("share", "count"),
    "missing": ("missing",),
}
_FADING: dict[Statistic, tuple[Statistic, ...]] = {
    "count": ("count", "times"),
    "mean": ("mean", "sum"),
    "share": ("share", "count"),
    "missing": ("missing",),
}
_TIMED: dict[Statistic, dict[Statistic, str]] = {
    "count": {
        "count": "all spans",
        "times": "all spans",
        "count_rate": "all",
        "count_trend": "trends",
        "since_last": "all",
        "since_first": "all lasts",
    },
    "mean": {
        "mean": "all spans lasts",
        "sum": "all spans",
        "sum_rate": "all",
        "last": "all",
        "recent": "all",
        "min": "some",
        "max": "some",
        "std": "some",
        "sum_trend": "trends",
        "mean_trend": "trends",
    },
    "share": {"share": "all spans lasts", "count": "some", "since_last": "all"},
    "missing": {"missing": "all spans lasts"},
}


def _subjects(schema: Schema, table: Table, link: Field) -> Iterator[Term]:
    """Yield the numbers and the common levels of the events, or of one of their parents."""
    database, rows = schema.database, schema.contents(table.name).sample
    if link:
        [join] = (k for k in schema.links(table.name) if k.column == link[0])
        table, rows = join.parent, database.parents(table, join)[rows]
        rows = rows[rows >= 0]
        rows = rows[database.known(table)[rows] < schema.until]
    contents = schema.contents(table.name)
    for name in contents.numbers:
        absent = np.isnan(database.numbers(table, name, rows))
        if not absent.all():
            yield Term("mean", (*link, name))
        if _COMMON * len(rows) < absent.sum() < (1 - _COMMON) * len(rows):
            yield Term("missing", (*link, name))
    for name in contents.categories:
        levels = database.sorted_levels(table, name)[rows].compact()
        counts, field = levels.counts(), (*link, name)
        # Of two levels that cover every event, the share of one says all.
        most = 1 if len(counts) == 2 and counts.sum() == len(rows) else _MOST_LEVELS
        for code in np.argsort(-counts, kind="stable")[:most]:
            if max(_COMMON * len(rows), 4) < counts[code] < len(rows):
                yield Term("share", where=field, level=levels.values[code])
        if 1 < len(counts) <= _MOST_LAST_LEVELS:
            yield Term("last_level", field)


def _spans(step: EventSummary, schema: Schema, rows: Columns) -> tuple[float, ...]:
    """Run from a window that is seldom empty up to half of the past that most rows have."""
    if not (step.table.is_timed or any(link.parent.is_timed for link in step.route[:-1])):
        return ()
    if declared := schema.cfg.related.windows:
        return tuple(sorted({span.total_seconds() for span in declared}))
    ages = replace(step, terms=(Term("since_last"), Term("since_first")))
    last, first = np.array(list(ages.reading(schema.database).transform(rows).values()))
    ladder = np.array(_SPANS if step.table.dated else _PLAIN_SPANS, dtype=np.float64)
    if np.isnan(last).all():
        return (float(ladder[len(ladder) // 2]),)
    unit = _DAY if step.table.dated else 1
    low, high = np.nanquantile(last, 0.25) * unit, np.nanquantile(first, 0.9) * unit / 2
    shortest = min(ladder.searchsorted(low), len(ladder) - 1)
    longest = max(ladder.searchsorted(high, side="right") - 1, shortest)
    rungs = np.unique(np.linspace(shortest, longest, _MOST_WINDOWS).round().astype(int))
    return tuple(ladder[rungs].tolist())
