"""Calendar parts of a date."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml4_assets.columns import Bools, Columns, Times
from ml4_assets.columns.zones import local
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced, by_name

_DTYPES = {unit: np.dtype(f"datetime64[{unit}]") for unit in ("Y", "M", "D", "us")}
_MICROSECONDS = {"D": 86_400_000_000, "h": 3_600_000_000, "s": 1_000_000}


def _count(times: Times, unit: str) -> NDArray[np.int64]:
    """Count whole units since 1970."""
    if unit in _MICROSECONDS:  # for which dividing is quicker than casting
        return np.asarray(times, _DTYPES["us"]).view(np.int64) // _MICROSECONDS[unit]
    return np.asarray(times, _DTYPES[unit]).view(np.int64)


def _days_into(times: Times, unit: str) -> NDArray[np.int64]:
    return _count(times, "D") - _count(times.astype(_DTYPES[unit]), "D") + 1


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


@cache
def _holidays(country: str, subdivision: str | None, year: int) -> list[int]:
    """Return a year's holidays, as days since 1970."""
    import holidays

    days = holidays.country_holidays(country, subdiv=subdivision, years=year)
    return [(day - date(1970, 1, 1)).days for day in days]


@dataclass(kw_only=True)
class Calendar(LabelFreeStep):
    """`<COL>_YEAR` to `_HOUR`, `_IS_WEEKEND`, `_DAYS_SINCE` 1970, and a country's `_IS_HOLIDAY`.

    All but `_DAYS_SINCE` are by the local clock.
    """

    kind = "stateless.time"
    leakage = Leakage.ROW_LOCAL

    column: str
    parts: tuple[str, ...] = tuple(PARTS)
    country: str | None = None
    subdivision: str | None = None

    def outputs(self) -> list[Output]:
        parts = (*self.parts, "IS_HOLIDAY") if self.country else self.parts
        return [Output(name=f"{self.column}_{part}", sources=(self.column,)) for part in parts]

    def transform(self, columns: Columns) -> Produced:
        times = columns.times(self.column)
        clock = local(times)
        parts = [PARTS[part](times if part == "DAYS_SINCE" else clock) for part in self.parts]
        if self.country:
            parts.append(self._is_holiday(clock, self.country))
        block = np.array(parts, dtype=np.float64).reshape(len(parts), len(times))
        np.copyto(block, np.nan, where=np.isnat(times))
        return dict(by_name(self._output_names, block))

    def _is_holiday(self, times: Times, country: str) -> Bools:
        years = np.unique(PARTS["YEAR"](times[~np.isnat(times)])).tolist()
        days = [day for year in years for day in _holidays(country, self.subdivision, year)]
        return np.isin(_count(times, "D"), days)
