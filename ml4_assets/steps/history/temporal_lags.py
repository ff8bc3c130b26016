"""An entity's earlier rows, summarised."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints
from ml4_assets.config.section import write_duration
from ml4_assets.errors import Ml4Warning
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps import runs
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.history.look_back import LookBack
from ml4_assets.steps.history.past import STATISTICS, Ids, Log, Past
from ml4_assets.steps.timeline import SECOND


class StaleHistoryWarning(Ml4Warning):
    """Rows are scored without those that came just before them."""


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

    newest_ = patience_ = np.inf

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
        return dict(zip(self._output_names, self._look_back(self._start(log), log), strict=True))

    def transform(self, columns: Columns) -> Produced:
        log, kept = self._log(columns), self.history_.entities
        if np.inf > np.fmin.reduce(log.times, initial=np.inf) > self.newest_ + self.patience_:
            warnings.warn(
                "This model looks back on earlier rows, and those that it holds end long before "
                "these begin. Give it the rows between, with model.with_history or --history.",
                StaleHistoryWarning,
                stacklevel=2,
            )
        asked = np.unique(log.entities)
        theirs = runs.positions(kept.searchsorted(asked), kept.searchsorted(asked, side="right"))
        past = Past(self.history_.take(theirs), log)
        return dict(zip(self._output_names, self._look_back(past, log), strict=True))

    def extended(self, columns: Columns) -> Self:
        """Return a copy that also remembers these rows."""
        return self._extended(self._log(columns))

    def _keep(self, past: Past) -> None:
        """Note too when the rows end, and twice the longest silence in training."""
        super()._keep(past)
        if len(times := np.unique(past.timeline.times)[1:]) > 1:
            self.newest_ = float(times[-1])
            if np.isinf(self.patience_):
                self.patience_ = 2 * float(np.diff(times).max())

    def _span(self) -> float:
        return np.inf if self.keep_all else max(self._spans, default=0)

    def _log(self, columns: Columns) -> Log:
        return Log.of(
            columns[self.entity] if self.entity else None,
            columns[self.time],
            [columns[name] for name in self.features],
            [columns[name] for name in self.distinct],
        )

    def _look_back(self, past: Past, log: Log) -> Iterator[Floats]:
        """Yield the outputs in their declared order."""
        placed = past.own >= 0
        ends = np.where(placed, past.own - 1, len(past.timeline) - 1)

        def counts(per_row: Ints | Floats) -> Floats:
            return np.where(placed, per_row, np.nan)

        yield counts(past.totals().take(ends))
        yield past.seconds_since(ends, log.times)
        windows = [past.opens(span) for span in self._spans]
        for opens in windows:
            yield counts(past.rows_up_to.take(ends) - past.rows_up_to.take(opens.take(past.own)))
        for column in range(len(self.distinct)):
            for found in _count_distinct(past.ids(column), past.timeline.positions, windows):
                yield counts(found.take(past.own))
        for series, means in enumerate(past.means):
            yield from (past.lag(means, ends, steps) for steps in self.lags)
            yield log.values[series] - means.take(ends)
            yield past.ewma(series, self.alpha).take(ends)
            for window in self.windows:
                yield from past.rolling(means, ends, window)

    @property
    def _spans(self) -> list[float]:
        return [round(span * SECOND) for span in self.spans]


def _count_distinct(ids: Ids, instants: Ints, windows: list[Ints]) -> Iterator[Ints]:
    """Yield, per window, the distinct ids between where it opens and each position.

    A sighting counts from the next instant until it leaves the window or its id is seen again. No
    window reaches into another entity, so that cuts short a run that would cross over.
    """
    order = np.flatnonzero(ids)
    order = order[np.argsort(ids[order], kind="stable")]
    ids, at = ids[order], instants[order]
    for opens in windows:
        ends = opens.searchsorted(np.arange(len(opens)))[at]
        ends[:-1] = np.where(ids[1:] == ids[:-1], np.minimum(ends[:-1], at[1:] + 1), ends[:-1])
        opened, closed = (np.bincount(edge, minlength=len(opens) + 1) for edge in (at + 1, ends))
        yield (opened - closed).cumsum()[:-1]
