"""What the steps that keep a history share."""

from abc import abstractmethod
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from ml4_assets.steps.base import Step
from ml4_assets.steps.history.past import Log, Past


@dataclass(kw_only=True)
class LookBack(Step):
    """Keeps, in order of entity, only the rows that later ones can still see."""

    reads_history = True

    time: str
    entity: str | None = None
    """Left out, the whole table is one entity."""
    lags: tuple[int, ...] = (1, 2)
    windows: tuple[int, ...] = (7,)
    alpha: float = 0.3

    @abstractmethod
    def _span(self) -> float:
        """Return how far before an entity's last instant a later row may need to look."""

    @property
    def _keys(self) -> tuple[str, ...]:
        return (self.entity, self.time) if self.entity else (self.time,)

    @property
    def _owner(self) -> str:
        return self.entity or "ALL"

    def _keep(self, past: Past) -> None:
        """Store the end of a past as the history."""
        depth = max((1, *self.lags, *self.windows))
        self.history_: Log = past.tail(depth, self._span(), self.alpha)

    def _start(self, log: Log) -> Past:
        """Fit on a log, and return all of it as a past."""
        past = Past(log.take(np.arange(0)), log)
        self._keep(past)
        if not len(past.rows):
            self.degrade(f"no row has a value for {' and '.join(map(repr, self._keys))}")
        return past

    def _extended(self, log: Log) -> Self:
        extended = copy(self)
        extended._keep(Past(self.history_, log))
        return extended
