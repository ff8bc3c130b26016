"""Each module here lists ``EXAMPLES``: steps with inputs, which the conformance suite runs."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.base import Step
from ml4_assets.steps.related.database import Database

N_ROWS = 120


@dataclass
class Example:
    step: Step
    columns: Columns
    tables: Database | None = None


def strings(*values, seed=0):
    """Draw a column from the values, with some cells missing."""
    pool = np.array([*values, None], dtype=object)
    return Levels.of(pool[np.random.default_rng(seed).integers(len(pool), size=N_ROWS)])


def numbers(seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(N_ROWS) < 0.1, np.nan, rng.lognormal(size=N_ROWS))


def times(seed=0):
    hours = np.random.default_rng(seed).integers(24 * 400, size=N_ROWS).astype("timedelta64[h]")
    values = np.datetime64("2024-01-01", "us") + hours
    values[::17] = np.datetime64("NaT")
    return values


TABLE = Columns(
    {
        "city": strings("Oslo", "Lima", "Pune", "Cairo"),
        "size": strings("small", "medium", "large", seed=1),
        "price": numbers(),
        "weight": numbers(seed=1),
        "when": times(),
    }
)
