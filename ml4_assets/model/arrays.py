"""The one path from typed columns to scores, for a batch and a single row alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ml4_assets.columns import Bools, Columns, Floats
from ml4_assets.config import Ml4Config
from ml4_assets.model.decision import Decision
from ml4_assets.model.member import Blend, Member
from ml4_assets.model.settings import Settings
from ml4_assets.model.spread import Estimate
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.target import exposure_of

_CHUNK_ROWS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class ArrayModel:
    """What `Model` is without its frames. ``raw`` is rows as its `intake` types them."""

    config: Ml4Config
    recipe: FeatureRecipe
    chain: Chain
    """The fitted GLOBAL steps."""
    local_chain: Chain
    """The fitted FOLD_LOCAL steps."""
    members: tuple[Member, ...]
    weights: tuple[float, ...]
    settings: Settings

    @property
    def decision(self) -> Decision:
        """The calibration, the threshold and the intervals."""
        return self.settings.decision

    @property
    def reads_history(self) -> bool:
        """Whether it has look-backs, which `with_history` keeps current."""
        return any(step.reads_history for step in (*self.chain.steps, *self.local_chain.steps))

    def root_columns(self, raw: Columns) -> Columns:
        """Return `recipe.roots`: the raw columns, typed, and what related tables say of them."""
        n_steps = 1 + sum(step.reads_tables for step in self.chain.steps)
        return Chain(self.chain.steps[:n_steps]).transform(raw)

    def engineer(self, raw: Columns) -> Columns:
        """Return `Model.transform`'s columns."""
        return self.local_chain.transform(self.chain.transform(raw))

    def score_columns(
        self, raw: Columns, *, uncertainty: bool = False, levels: Sequence[float] = ()
    ) -> dict[str, NDArray[Any]]:
        """Return `Model.score`'s columns. ``levels`` are its ``quantiles``."""
        if not self.recipe.classes:
            names = ["lower", "upper"] * uncertainty + [f"quantile_{level}" for level in levels]
            values = self._bounded(raw, uncertainty, list(levels))
            return dict(zip(["prediction", *names], values.T, strict=True))
        scores = self.predict_columns(raw)
        table = {"prediction": self._labels[self.decision.choose(scores)]}
        table |= dict(zip(self._proba_names, scores.T, strict=True))
        if uncertainty:
            names = [f"in_set_{label}" for label in self.recipe.classes]
            table |= dict(zip(names, self.decision.plausible(scores).T, strict=True))
        return table

    def predict_columns(self, raw: Columns) -> Floats:
        """Return rows by classes, or one column of values for a regression."""
        return self._in_chunks(raw, self._blend, len(self.recipe.classes) or 1)

    def predict_bounded(self, raw: Columns) -> tuple[Floats, Floats | Bools]:
        """Return `predict_columns`, with each row's interval or the marks of its set."""
        if self.recipe.classes:
            scores = self.predict_columns(raw)
            return scores, self.decision.plausible(scores)
        table = self._bounded(raw, True, [])
        return table[:, :1], table[:, 1:]

    def _bounded(self, raw: Columns, interval: bool, levels: list[float]) -> Floats:
        """Return a regression's prediction, then its interval if asked, then its quantiles."""

        def table(rows: Columns, columns: Columns) -> Floats:
            parts = [self._blend(rows, columns)[:, 0]]
            estimate = Estimate(columns, parts[0], exposure_of(rows, self.config))
            parts += [self.decision.interval(estimate)] if interval else []
            parts += [self.decision.quantiles(estimate, levels)] if levels else []
            return np.column_stack(parts)

        return self._in_chunks(raw, table, 1 + 2 * interval + len(levels))

    def _in_chunks(
        self, raw: Columns, score: Callable[[Columns, Columns], Floats], width: int
    ) -> Floats:
        if not raw.n_rows:
            return np.empty((0, width))
        if raw.n_rows > 2 * _CHUNK_ROWS and not self.reads_history:
            chunks = np.array_split(np.arange(raw.n_rows), raw.n_rows // _CHUNK_ROWS + 1)
            return np.vstack([self._in_chunks(raw.take(rows), score, width) for rows in chunks])
        return score(raw, self.engineer(raw))

    def _blend(self, raw: Columns, columns: Columns) -> Floats:
        return self._scaled(self.decision.calibrate(self._members.predict(columns)), raw)

    def _scaled(self, table: Floats, raw: Columns) -> Floats:
        """Multiply rates by each row's exposure, if there is one."""
        exposure = exposure_of(raw, self.config)
        return table if exposure is None else table * exposure[:, np.newaxis]

    @cached_property
    def _members(self) -> Blend:
        return Blend(self.members, self.weights)

    @cached_property
    def _labels(self) -> NDArray[Any]:
        return np.asarray(pd.Series(self.recipe.classes))

    @cached_property
    def _proba_names(self) -> list[str]:
        return [f"proba_{label}" for label in self.recipe.classes]
