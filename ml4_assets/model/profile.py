"""What the training rows looked like, in a few bins per column, so that drift can be measured."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Column, Columns, Floats, Ints, Levels, is_missing
from ml4_assets.config import Ml4Config
from ml4_assets.model.usual import Usual
from ml4_assets.splits import Isolation
from ml4_assets.steps.bins import bucket, quantile_edges
from ml4_assets.steps.vocabulary import Vocabulary

_SAMPLE_ROWS = 20_000
_BINS = 10
_COMMON = 0.02
_FLOOR = 1e-3


@stored("profile")
@dataclass(frozen=True, eq=False)
class Profile:
    """Shares of quantile bins, or of the common levels. With neither, of missing cells alone."""

    edges: Floats | None
    levels: Vocabulary | None
    shares: Floats
    n_rows: int
    usual: Usual | None = None
    """What scoring holds new rows against."""

    @classmethod
    def of(cls, column: Column, *, values: bool) -> Self:
        """Without ``values``, nothing is kept of what the column holds."""
        edges = levels = None
        if values and isinstance(column, Levels):
            common = np.append(column.counts() >= _COMMON * len(column), False)
            levels = Vocabulary(column[common[column.codes]])
        elif values and column.dtype.kind == "f":  # type: ignore[union-attr]
            edges = quantile_edges(np.asarray(column), _BINS)
        return cls(edges, levels, _counts(column, edges, levels) / len(column), len(column))

    def shift(self, column: Column) -> float:
        """Return the population stability index, less what sampling alone would give."""
        counts = _counts(column, self.edges, self.levels)
        old = np.maximum(self.shares, _FLOOR)
        # A pseudo-row per bin, spread as in training, keeps a small batch's empty bins finite.
        new = np.maximum((counts + len(counts) * self.shares) / (len(column) + len(counts)), _FLOOR)
        chance = (np.count_nonzero(self.shares) - 1) * (1 / len(column) + 1 / self.n_rows)
        return max(0.0, float((new - old) @ np.log(new / old)) - chance)


def profiles_of(columns: Columns, isolation: Isolation, cfg: Ml4Config) -> dict[str, Profile]:
    """Describe the typed training rows."""
    keys = [key for key in (isolation.groups, isolation.times) if key is not None]
    order, some = np.lexsort(keys) if keys else slice(None), isolation.sample(_SAMPLE_ROWS)
    # Account numbers must not be kept, and time moving on is no news.
    unkept = {*cfg.data.account_columns(), cfg.split.time_column}
    return {
        name: replace(
            Profile.of(column[some], values=name not in unkept),
            usual=Usual.of(column[order], secret=name in unkept),
        )
        for name, column in columns.items()
    }


def stability(
    profiles: Mapping[str, Profile], typed: Columns, importance: Mapping[str, float]
) -> dict[str, tuple[float, float]]:
    """Return each input's population stability index and its share of importance, worst first."""
    weights = {name: max(importance.get(name, 0.0), 0.0) for name in profiles}
    total = sum(weights.values())
    found = {
        name: (
            profile.shift(typed[name]) if typed.n_rows else 0.0,
            weights[name] / total if total else 1 / len(weights),
        )
        for name, profile in profiles.items()
    }
    return dict(sorted(found.items(), key=lambda item: -item[1][0] * item[1][1]))


def _counts(column: Column, edges: Floats | None, levels: Vocabulary | None) -> Ints:
    if levels is not None and isinstance(column, Levels):
        return np.bincount(levels.locate(column), minlength=levels.size)
    if edges is not None:
        return np.bincount(bucket(np.asarray(column), edges).codes + 1, minlength=len(edges) + 2)
    return np.bincount(is_missing(column), minlength=2)
