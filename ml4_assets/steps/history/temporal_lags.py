"""An entity's earlier rows, summarised."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Self

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints
from ml4_assets.config.section import write_duration
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps import runs
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.history.log import SECOND, Ids, Log
from ml4_assets.steps.history.look_back import LookBack
from ml4_assets.steps.history.past import STATISTICS, Past
from ml4_assets.steps.history.timeline import Timeline


@dataclass(kw_only=True)
class TemporalLags(LookBack, LabelFreeStep):
    """Per entity, from strictly earlier rows: `<ENTITY>_ROWS`, `_ROWS_<span>`, `_SECONDS_SINCE`,
    and `<COL>_BY_<ENTITY>_LAG_<k>`, `_DIFF`, `_EWMA`, `_MEAN_<w>`, `_STD_<w>`, `_MIN_<w>`,
    `_MAX_<w>` and `_DISTINCT_<span>`.
    """

    kind = "temporal_lags"
    leakage = Leakage.UNSUPERVISED_FITTED

    features: tuple[str, ...] = ()
    distinct: tuple[str, ...] = ()
    spans: tuple[float, ...] = ()
    """The trailing time windows, in seconds."""
    keep_all: bool = False
    """Whether scored rows may fall among the training rows, and so need all of them."""

    def outputs(self) -> list[Output]:
        spans = [write_duration(timedelta(seconds=span)) for span in self.spans]
        own = ["ROWS", "SECONDS_SINCE", *(f"ROWS_{span}" for span in spans)]
        outputs = [Output(name=f"{self._owner}_{part}", sources=self._keys) for part in own]
        parts = [(name, f"DISTINCT_{span}") for name in self.distinct for span in spans]
        for name in self.features:
            parts += [(name, f"LAG_{steps}") for steps in self.lags]
            parts += [(name, "DIFF"), (name, "EWMA")]
            parts += [(name, f"{stat}_{window}") for window in self.windows for stat in STATISTICS]
        return outputs + [
            Output(name=f"{name}_BY_{self._owner}_{part}", sources=(name, *self._keys))
            for name, part in parts
        ]

    def fit(self, columns: Columns) -> None:
        self._start(self._log(columns))

    def fit_transform(self, columns: Columns) -> Produced:
        log = self._log(columns)
        return dict(zip(self._names, self._look_back(self._start(log), log), strict=True))

    def transform(self, columns: Columns) -> Produced:
        log, kept = self._log(columns), self.history_.entities
        asked = np.unique(log.entities)
        theirs = runs.positions(kept.searchsorted(asked), kept.searchsorted(asked, side="right"))
        timeline = Timeline(self.history_.take(theirs), log)
        return dict(zip(self._names, self._look_back(timeline, log), strict=True))

    def extended(self, columns: Columns) -> Self:
        """Return a copy that also remembers these rows."""
        return self._extended(self._log(columns))

    def _span(self) -> float:
        return np.inf if self.keep_all else max(self._spans, default=0)

    def _log(self, columns: Columns) -> Log:
        return Log.of(
            columns[self.entity] if self.entity else None,
            columns[self.time],
            [columns[name] for name in self.features],
            [columns[name] for name in self.distinct],
        )

    def _look_back(self, timeline: Timeline, log: Log) -> Iterator[Floats]:
        """Yield the outputs in their declared order."""
        cursors = timeline.cursors
        past = Past(cursors, np.append(np.arange(len(timeline)) - timeline.first, 0)[cursors])

        def per_row(per_event: Ints | Floats) -> Floats:
            return np.asarray(np.append(per_event, np.nan)[cursors])

        yield per_row(timeline.totals() - np.diff(timeline.rows_before))
        yield (log.times - past.lag(timeline.times)) / SECOND
        windows = [timeline.window_starts(span) for span in self._spans]
        for starts in windows:
            yield per_row(timeline.rows_before[:-1] - timeline.rows_before[starts])
        for ids in timeline.log.ids:
            yield from map(per_row, _count_distinct(ids[timeline.rows], timeline.events, windows))
        for series, means in enumerate(timeline.means):
            yield from (past.lag(means, steps) for steps in self.lags)
            yield log.values[series] - past.lag(means)
            yield past.lag(timeline.ewma(series, self.alpha))
            for window in self.windows:
                yield from past.rolling(means, window)

    @property
    def _spans(self) -> list[float]:
        return [round(span * SECOND) for span in self.spans]

    @cached_property
    def _names(self) -> list[str]:
        return self.output_names()


def _count_distinct(ids: Ids, events: Ints, windows: list[Ints]) -> Iterator[Ints]:
    """Yield, per window, the distinct ids in ``window[e]`` up to each event ``e``.

    A sighting counts from the next event until it leaves the window or its id is seen again. No
    window reaches into another entity, so that cuts short a run that would cross over.
    """
    order = np.flatnonzero(ids)
    order = order[np.argsort(ids[order], kind="stable")]
    ids, events = ids[order], events[order]
    for starts in windows:
        ends = starts.searchsorted(np.arange(len(starts)), side="right")[events]
        ends[:-1] = np.where(ids[1:] == ids[:-1], np.minimum(ends[:-1], events[1:] + 1), ends[:-1])
        opened, closed = (np.bincount(at, minlength=len(starts) + 1) for at in (events + 1, ends))
        yield (opened - closed).cumsum()[:-1]
