"""Make the rows and labels of a question from the events."""

import operator
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns import Floats, Ints
from ml4_assets.columns.frames import Frame, like
from ml4_assets.columns.values import unreadable
from ml4_assets.config import Ml4Config
from ml4_assets.config.related import Prediction
from ml4_assets.errors import InputError, TooFewRowsError, quoted
from ml4_assets.planning.related.schema import Schema
from ml4_assets.steps import runs
from ml4_assets.steps.related.database import Database, Link, Table
from ml4_assets.steps.related.summary import Reader
from ml4_assets.steps.related.terms import Term
from ml4_assets.steps.timeline import DAY, SECOND

DATE, OUTCOME = "date", "outcome"
MAX_DATES = 20_000
MAX_ROWS = 20_000_000

# Dates are whole periods from a Monday, so that no later or earlier event moves them.
_MONDAY = 4 * DAY
_COMPARISONS = {
    **dict.fromkeys(("=", "=="), operator.eq),
    **dict.fromkeys(("!=", "<>"), operator.ne),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def posed(cfg: Ml4Config) -> Ml4Config:
    """Return the config with the target, time column, links and label delay of its question."""
    question = cfg.question
    if not question.is_asked:
        return cfg
    if not (question.for_each and question.predict and question.over):
        raise InputError("A question needs for_each, predict and over. Set all three.")
    entities = cfg.related.tables.get(question.for_each)
    if entities is None or entities.key is None:
        keyed = [name for name, table in cfg.related.tables.items() if table.key]
        raise InputError(
            f"question.for_each is {question.for_each!r}, and the related tables with a key are "
            f"{quoted(keyed) or 'none'}. Name one of them."
        )
    if entities.key in (DATE, OUTCOME):
        raise InputError(f"A question makes its own column {entities.key!r}. Rename that key.")
    prediction = Prediction.parse(question.predict)
    delay = question.over + cfg.related.tables[predicted_column(cfg)[0]].known_after
    problem = "binary" if prediction.comparison else "regression"
    return cfg.updated(
        data={"target_column": OUTCOME, "problem_type": problem},
        split={"time_column": DATE, "label_delay": max(delay, cfg.split.label_delay)},
        related={"links": {entities.key: question.for_each}},
    )


def question_rows(tables: Mapping[str, Frame], cfg: Ml4Config) -> Frame:
    """Return a row for each entity at each date on which it is active, with what happened next.

    Parameters
    ----------
    tables : mapping of str to frame
        The tables of ``cfg.related.tables``.
    cfg : Ml4Config
        With a ``question``.

    Returns
    -------
    DataFrame
        The entity's key, `date` and `outcome`, in order of date. The outcome covers
        ``[date, date + over)``, and is missing where the events end sooner.

    Examples
    --------
    >>> import pandas as pd, ml4_assets as ml4
    >>> days = pd.to_datetime(["2024-01-02", "2024-01-09", "2024-01-10", "2024-01-16"])
    >>> tables = {
    ...     "shops": pd.DataFrame({"shop": ["a"]}),
    ...     "sales": pd.DataFrame({"shop": "a", "day": days}),
    ... }
    >>> sales = {"time_column": "day", "links": {"shop": "shops"}}
    >>> cfg = ml4.Ml4Config(
    ...     related={"tables": {"shops": {"key": "shop"}, "sales": sales}},
    ...     question={"for_each": "shops", "predict": "count(sales)", "over": "7d"},
    ... )
    >>> ml4.question_rows(tables, cfg)
      shop       date  outcome
    0    a 2024-01-08      2.0
    1    a 2024-01-15      NaN
    """
    rows = Question(cfg, Database(tables)).rows()
    return like(tables[str(cfg.question.for_each)], rows)


def active_entities(tables: Mapping[str, Any], cfg: Ml4Config) -> pd.DataFrame:
    """Return the key and `date` of each entity that is active just after the newest event."""
    return Question(cfg, Database(tables)).newest_rows()


class Question:
    def __init__(self, cfg: Ml4Config, database: Database) -> None:
        if not cfg.question.is_asked:
            raise InputError("The config has no question. Set question.for_each, predict and over.")
        self._cfg, self._database = posed(cfg), database
        self._settings, schema = cfg.question, Schema(self._cfg, database)
        self._entities = schema.table(str(cfg.question.for_each))
        self._keys = database.levels(self._entities, str(self._entities.key))
        self._prediction = Prediction.parse(str(cfg.question.predict))
        routes = schema.routes(self._entities.name)
        self._table, self._route, self._term = self._predicted(schema, routes)
        self._activity = [
            database.events(t, route) for t, route in routes if t.is_timed and t.dated
        ]
        if not len(database.events(self._table, self._route).rows):
            raise TooFewRowsError(
                f"No row of {self._table.name!r} has both a time and a key. Add events."
            )

    def rows(self) -> pd.DataFrame:
        over = _microseconds(self._settings.over)
        every = _microseconds(self._settings.every) or over
        first = min(events.times.min(initial=np.inf) for events in self._activity)
        periods = (np.array([first, self._newest()]) - _MONDAY) // every
        if periods[1] - periods[0] > MAX_DATES:
            raise InputError(
                f"The events run from {_dates(first)} to {_dates(self._newest())}, which makes "
                f"over {MAX_DATES:,} dates. Lengthen question.every, or mend the stray times."
            )
        rows, dates = self._active(np.arange(periods[0] + 1, periods[1] + 1) * every + _MONDAY)
        # An event counts by when it happened, however late it was known.
        delay = self._table.known_after * SECOND
        reader = Reader(self._database, self._table, self._route, (), [self._term])
        [outcomes] = reader.read(self._keys[rows], dates + over + delay)
        if comparison := self._prediction.comparison:
            # Running totals carry rounding, which must not decide a tie.
            holds = _COMPARISONS[comparison](outcomes.round(6), self._prediction.threshold)
            outcomes = np.where(np.isnan(outcomes), np.nan, holds)
        outcomes[dates + over > reader.events.newest - delay] = np.nan
        return self._frame(rows, dates).assign(**{OUTCOME: outcomes})

    def newest_rows(self) -> pd.DataFrame:
        return self._frame(*self._active(np.array([self._newest() // SECOND * SECOND + SECOND])))

    def _newest(self) -> float:
        return max(events.newest for events in self._activity)

    def _active(self, dates: Floats) -> tuple[Ints, Floats]:
        """Pair each date with the entities that were known by then, and had an event before it."""
        within = _microseconds(self._settings.active_within) or np.inf
        known, n_entities = self._database.known(self._entities), len(self._keys)
        pairs = np.zeros(0, dtype=np.int64)
        for events in self._activity:
            starts = events.starts[: n_entities + 1]
            owners, times = runs.owners(starts), events.times[: starts[-1]]
            # An event makes its entity active on the dates after it, until its next event does.
            firsts = dates.searchsorted(np.maximum(times, known[owners]), side="right")
            ends = dates.searchsorted(times + within, side="right")
            followed = np.flatnonzero(owners[1:] == owners[:-1])
            ends[followed] = np.minimum(ends[followed], firsts[followed + 1])
            at = np.flatnonzero(ends > firsts)
            firsts, ends = firsts[at], ends[at]
            if max((ends - firsts).sum(), len(pairs)) > MAX_ROWS:
                raise InputError(
                    f"The question makes over {MAX_ROWS:,} rows. "
                    "Lengthen question.every, or shorten question.active_within."
                )
            found = runs.positions(firsts, ends) * n_entities + owners[at].repeat(ends - firsts)
            pairs = np.union1d(pairs, found)
        at, rows = np.divmod(pairs, max(n_entities, 1))
        return rows, dates[at]

    def _frame(self, rows: Ints, dates: Floats) -> pd.DataFrame:
        key, moments = str(self._entities.key), pd.DatetimeIndex(_dates(dates))
        moments = moments.tz_localize("UTC") if self._table.zone else moments
        keys = self._database.raw(self._entities.name, key).take(rows)
        return pd.DataFrame({key: keys, DATE: moments})

    def _predicted(
        self, schema: Schema, routes: list[tuple[Table, tuple[Link, ...]]]
    ) -> tuple[Table, tuple[Link, ...], Term]:
        name, column = predicted_column(self._cfg)
        ways = [route for table, route in routes if table.name == name]
        chosen = [route for route in ways if self._settings.link in (None, route[0].column)]
        if not ways:
            raise InputError(
                f"No link leads from {name!r} to {self._entities.name!r}. Add one to its links."
            )
        if len(chosen) != 1:
            raise InputError(
                f"{name!r} leads to {self._entities.name!r} by "
                f"{quoted(route[0].column for route in ways)}. Name one in question.link."
            )
        table = schema.table(name)
        if not (table.is_timed and table.dated):
            raise InputError(
                f"A question needs the dates of {name!r}. Give it a time_column of dates."
            )
        if column:
            sample = schema.contents(name).sample
            values = self._database.numbers(table, column, sample)
            if len(unreadable(self._database.raw(name, column).take(sample), values)):
                raise InputError(
                    f"{column!r} of {name!r} does not hold numbers. Predict another column."
                )
        seconds = _microseconds(self._settings.over) / SECOND
        statistic: Any = self._prediction.statistic
        return table, chosen[0], Term(statistic, (column,) if column else (), seconds=seconds)


def predicted_column(cfg: Ml4Config) -> tuple[str, str | None]:
    """Split the question's `TABLE.COLUMN`, either of which may hold a point."""
    prediction = Prediction.parse(str(cfg.question.predict))
    subject, names = prediction.subject, sorted(cfg.related.tables, key=len, reverse=True)
    if prediction.statistic == "count" and subject in names:
        return subject, None
    for name in names if prediction.statistic != "count" else ():
        if subject.startswith(f"{name}."):
            return name, subject.removeprefix(f"{name}.")
    form = "TABLE" if prediction.statistic == "count" else "TABLE.COLUMN"
    raise InputError(
        f"question.predict takes {prediction.statistic}({form}), and has {subject!r}. "
        f"The tables are {quoted(sorted(names))}. Correct it."
    )


def _microseconds(duration: timedelta | None) -> float:
    return duration / timedelta(microseconds=1) if duration else 0


def _dates(times: Any) -> Any:
    return np.asarray(times).astype(np.int64).view("datetime64[us]")
