"""Type the rows that are to be scored, without losing cells quietly."""

import warnings
from collections.abc import Mapping

import pandas as pd

from ml4_assets.columns import Columns, Floats, Levels, Times
from ml4_assets.columns.frames import frame_columns, record_columns
from ml4_assets.columns.values import Raw, unreadable
from ml4_assets.errors import InputError, Ml4Warning
from ml4_assets.steps.base import Step
from ml4_assets.steps.basic.clean import Cleaned

_STRAYS = 10


def typed_columns(frame: pd.DataFrame, clean: Step, max_share: float) -> Columns:
    """A few unreadable cells count as missing; many mean that the column is spelled otherwise."""
    raw = frame_columns(frame, clean.input_names())
    typed = Cleaned(clean.transform(raw), raw.n_rows)
    for name, column in typed.items():
        if not isinstance(column, Levels):
            _report(name, raw[name], column, tolerated=max(_STRAYS, max_share * raw.n_rows))
    return typed


def typed_record(record: Mapping[str, object], clean: Step) -> Columns:
    """Type one row as a frame of that row would be typed, with the same warnings."""
    raw = record_columns(record, clean.input_names())
    typed = Cleaned(clean.transform(raw), 1)
    for name, column in typed.items():
        # Only NaN and NaT differ from themselves, so a cell that gave a value costs no more.
        if not isinstance(column, Levels) and column[0] != column[0]:
            _report(name, raw[name], column, stacklevel=4)
    return typed


def _report(
    name: str, raw: Raw, typed: Floats | Times, *, tolerated: float = _STRAYS, stacklevel: int = 5
) -> None:
    if not (n_lost := len(unreadable(raw, typed))):
        return
    cells = "1 cell" if n_lost == 1 else f"{n_lost:,} cells"
    kind = "dates" if typed.dtype.kind == "M" else "numbers"
    fault = f"{cells} of {name!r} cannot be read as the {kind} that training saw."
    if n_lost > tolerated:
        raise InputError(f"{fault} Convert the column, or read the file with ml4.read_table.")
    warnings.warn(f"{fault} Such cells count as missing.", Ml4Warning, stacklevel=stacklevel)
