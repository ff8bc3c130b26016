"""An entity's earlier labels, summarised."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ml4_assets.columns import Columns, Floats
from ml4_assets.recipe import Output
from ml4_assets.steps.base import Produced, TargetAwareStep
from ml4_assets.steps.history.look_back import LookBack
from ml4_assets.steps.history.past import Log, Past
from ml4_assets.steps.target import Target, slot_names
from ml4_assets.steps.timeline import SECOND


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
        stem = f"{self._owner}_TARGET"
        parts = [*(f"LAG_{k}" for k in self.lags), *(f"MEAN_{w}" for w in self.windows), "EWMA"]
        slots = [name for part in parts for name in slot_names(f"{stem}_{part}", self.n_classes)]
        return [Output(name=name, sources=self._keys) for name in (*slots, f"{stem}_AGE")]

    def fit(self, columns: Columns, y: Target) -> None:
        self._start(self._log(columns, y.slots()))

    def transform(self, columns: Columns) -> Produced:
        past, averages = self._ready
        asked = self._log(columns, np.empty((0, columns.n_rows)))
        ends = past.ends(asked.entities, asked.times - self._span())
        parts = [past.lag(means, ends, steps) for steps in self.lags for means in past.means]
        parts += [past.rolling(means, ends, w)[0] for w in self.windows for means in past.means]
        parts += [average.take(ends) for average in averages]
        parts += [past.seconds_since(ends, asked.times)]
        return dict(zip(self._output_names, parts, strict=True))

    def extended(self, columns: Columns, y: Target) -> Self:
        """Return a copy that also remembers these rows' labels."""
        return self._extended(self._log(columns, y.slots()))

    def _span(self) -> float:
        return round(self.delay * SECOND)

    def _log(self, columns: Columns, slots: Floats) -> Log:
        return Log.of(columns[self.entity] if self.entity else None, columns[self.time], slots)

    def _keep(self, past: Past) -> None:
        super()._keep(past)
        vars(self).pop("_ready", None)

    @cached_property
    def _ready(self) -> tuple[Past, list[Floats]]:
        """The history as a past, with each slot's moving average: the same for every batch."""
        past = Past(self.history_, self.history_.take(np.arange(0)))
        return past, [past.ewma(slot, self.alpha) for slot in range(len(past.means))]
