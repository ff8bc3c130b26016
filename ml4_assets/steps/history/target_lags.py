"""An entity's earlier labels, summarised."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ml4_assets.columns import Columns, Floats
from ml4_assets.recipe import Output
from ml4_assets.steps.base import Produced, TargetAwareStep
from ml4_assets.steps.history.log import SECOND, Log
from ml4_assets.steps.history.look_back import LookBack
from ml4_assets.steps.history.past import Past
from ml4_assets.steps.history.timeline import Timeline
from ml4_assets.steps.target import Target, slot_names


@dataclass(kw_only=True)
class TargetLags(LookBack, TargetAwareStep):
    """`<ENTITY>_TARGET_LAG_<k>`, `_MEAN_<w>` and `_EWMA`, with a slot per class, from labels older
    than the delay; and `_TARGET_AGE`, the seconds since the latest of those.

    A scored row sees only the labels kept at fit. Forward inner folds leave a training row's as
    stale.
    """

    kind = "target_lags"

    n_classes: int = 0
    delay: float = 0
    """In seconds."""

    def outputs(self) -> list[Output]:
        return [Output(name=name, sources=self._keys) for name in self._names]

    def fit(self, columns: Columns, y: Target) -> None:
        self._start(self._log(columns, y.slots()))

    def transform(self, columns: Columns) -> Produced:
        timeline, averages = self._ready
        asked = self._log(columns, np.empty((0, columns.n_rows)))
        past = Past(*timeline.locate(asked.entities, asked.times - self._span()))
        parts = [past.lag(means, steps) for steps in self.lags for means in timeline.means]
        parts += [past.rolling(means, w)[0] for w in self.windows for means in timeline.means]
        parts += [past.lag(average) for average in averages]
        parts += [(asked.times - past.lag(timeline.times)) / SECOND]
        return dict(zip(self._names, parts, strict=True))

    def extended(self, columns: Columns, y: Target) -> Self:
        """Return a copy that also remembers these rows' labels."""
        return self._extended(self._log(columns, y.slots()))

    def _span(self) -> float:
        return round(self.delay * SECOND)

    def _log(self, columns: Columns, slots: Floats) -> Log:
        return Log.of(columns[self.entity] if self.entity else None, columns[self.time], slots)

    def _keep(self, timeline: Timeline) -> None:
        super()._keep(timeline)
        vars(self).pop("_ready", None)

    @cached_property
    def _ready(self) -> tuple[Timeline, list[Floats]]:
        """The history as a timeline, with each slot's moving average: the same for every batch."""
        timeline = Timeline(self.history_, self.history_.take(np.arange(0)))
        return timeline, [timeline.ewma(slot, self.alpha) for slot in range(len(timeline.means))]

    @cached_property
    def _names(self) -> list[str]:
        stem = f"{self._owner}_TARGET"
        parts = [*(f"LAG_{k}" for k in self.lags), *(f"MEAN_{w}" for w in self.windows), "EWMA"]
        slots = [name for part in parts for name in slot_names(f"{stem}_{part}", self.n_classes)]
        return [*slots, f"{stem}_AGE"]
