"""What the stages share."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError
from ml4_assets.model import Model
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.labelled import labelled
from ml4_assets.steps.related.database import Database
from ml4_assets.steps.related.lookups import Lookup, looked_up, lookups_of


@dataclass
class Run:
    cfg: Ml4Config
    """With every column's role filled in."""
    frame: pd.DataFrame
    """Every cleaned row so far."""
    as_of: datetime | None = None
    """The moment at which labels must be final. By default, now."""
    tables: Database | None = None
    """The related tables, if the config names any."""
    results: dict[str, Any] = field(default_factory=dict)
    """The values of earlier stages, by name."""
    started: float = field(default_factory=lambda: time.monotonic())
    """When `training.time_limit` began to run."""
    _views: dict[tuple[str, ...], Dataset] = field(default_factory=dict, init=False, repr=False)

    @property
    def data(self) -> Dataset:
        """The labelled rows, with the features of related tables once those are chosen."""
        return self.described_by(self._lookups())

    @property
    def train(self) -> Dataset:
        """The labelled rows outside the holdout: all that planning and tuning may read."""
        return self.data.take(self.results["holdout_split"].fold.train).rates()

    @property
    def database(self) -> Database:
        if self.tables is None:
            raise InputError("The config names related tables, and this run has none. Give them.")
        return self.tables

    def with_tables(self, model: Model) -> Model:
        """Give a model the related tables, if it reads any."""
        return model.with_tables(self.database) if model.tables_needed else model

    def described_by(self, lookups: Sequence[Lookup]) -> Dataset:
        """Return the labelled rows with these steps' outputs, which no fold or label changes."""
        names = tuple(name for step in lookups for name in step.output_names())
        if names and names not in self._views:
            columns = looked_up(lookups, self._labelled.columns, self.database)
            self._views[names] = self._labelled.having(columns)
        return self._views.get(names, self._labelled)

    @cached_property
    def _labelled(self) -> Dataset:
        return labelled(self.frame, self.cfg, self.as_of)

    def _lookups(self) -> Sequence[Lookup]:
        if "recipe" in self.results:
            return lookups_of(self.results["recipe"])
        selection = self.results.get("selection_survivors")
        return selection.lookups if selection else ()
