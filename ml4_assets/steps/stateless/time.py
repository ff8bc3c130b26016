"""Calendar parts of a date."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml4_assets.ingest.columns import Columns, Times
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced


def _count(times: Times, unit: str) -> NDArray[np.int64]:
    """Count whole units since 1970."""
    return times.astype(f"datetime64[{unit}]").astype(np.int64)


def _days_into(times: Times, unit: str) -> NDArray[np.int64]:
    return _count(times, "D") - _count(times.astype(f"datetime64[{unit}]"), "D") + 1


def _weekday(times: Times) -> NDArray[np.int64]:
    return (_count(times, "D") + 3) % 7  # Monday is 0, and 1970 began on a Thursday


PARTS: dict[str, Callable[[Times], NDArray[Any]]] = {
    "YEAR": lambda times: _count(times, "Y") + 1970,
    "MONTH": lambda times: _count(times, "M") % 12 + 1,
    "DAY": lambda times: _days_into(times, "M"),
    "DAY_OF_YEAR": lambda times: _days_into(times, "Y"),
    "WEEKDAY": _weekday,
    "HOUR": lambda times: _count(times, "h") % 24,
    "IS_WEEKEND": lambda times: _weekday(times) >= 5,
    "DAYS_SINCE": lambda times: _count(times, "s") / 86_400,
}


@dataclass(kw_only=True)
class Calendar(LabelFreeStep):
    """`<COL>_YEAR` to `_HOUR`, `_IS_WEEKEND`, and `_DAYS_SINCE` 1970."""

    kind = "stateless.time"
    leakage = Leakage.ROW_LOCAL

    column: str
    parts: tuple[str, ...] = tuple(PARTS)

    def outputs(self) -> list[Output]:
        return [Output(name=f"{self.column}_{part}", sources=(self.column,)) for part in self.parts]

    def transform(self, columns: Columns) -> Produced:
        times = columns.times(self.column)
        missing = np.isnat(times)
        return {
            f"{self.column}_{part}": np.where(missing, np.nan, PARTS[part](times))
            for part in self.parts
        }
