"""Decide from a whole column how its numbers or dates are spelled."""

import warnings
from typing import Literal

import numpy as np
from pandas.tseries.api import guess_datetime_format

from ml4_assets.ingest.values import Raw, to_levels, to_numbers, to_times

_READABLE = 0.98


def decimal_mark(name: str, raw: Raw) -> Literal[".", ","] | None:
    """Return the decimal mark of a text column that holds numbers, else ``None``."""
    cells = to_levels(raw)
    read = np.isfinite(to_numbers(cells.values))
    padded = any(value[0] == "0" and value[1:2].isdigit() for value in cells.values)
    return "." if len(read) and read.mean() >= _READABLE and not padded else None


def date_format(name: str, raw: Raw) -> str | None:
    """Return the format of a text column that holds dates, else ``None``."""
    values = to_levels(raw).values
    for day_first in (False, True) if len(values) else ():
        with warnings.catch_warnings(action="ignore"):
            guess: str | None = guess_datetime_format(values[0], dayfirst=day_first)
        if guess and "%d" in guess and np.mean(~np.isnat(to_times(values, guess))) >= _READABLE:
            return guess
    return None
