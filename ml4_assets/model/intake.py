"""Type the rows that are to be scored, without losing cells quietly."""

import warnings
from collections.abc import Mapping

import pandas as pd

from ml4_assets.errors import InputError, Ml4Warning
from ml4_assets.ingest.columns import Columns, Levels
from ml4_assets.ingest.frames import frame_columns, record_columns
from ml4_assets.ingest.values import unreadable
from ml4_assets.steps.base import Step
from ml4_assets.steps.basic.clean import Cleaned

_STRAYS = 10


def typed_columns(frame: pd.DataFrame, clean: Step, max_share: float) -> Columns:
    """A few unreadable cells count as missing; many mean that the column is spelled otherwise."""
    raw = frame_columns(frame, clean.input_names())
    return _typed(raw, clean, tolerated=max(_STRAYS, max_share * raw.n_rows), stacklevel=5)


def typed_record(record: Mapping[str, object], clean: Step) -> Columns:
    """Type one row as a frame of that row would be typed, with the same warnings."""
    return _typed(record_columns(record, clean.input_names()), clean, _STRAYS, stacklevel=4)


def _typed(raw: Columns, clean: Step, tolerated: float, stacklevel: int) -> Cleaned:
    typed = Cleaned(clean.transform(raw), raw.n_rows)
    for name, column in typed.items():
        if isinstance(column, Levels) or not (n_lost := len(unreadable(raw[name], column))):
            continue
        cells = "1 cell" if n_lost == 1 else f"{n_lost:,} cells"
        kind = "dates" if column.dtype.kind == "M" else "numbers"
        fault = f"{cells} of {name!r} cannot be read as the {kind} that training saw."
        if n_lost > tolerated:
            raise InputError(f"{fault} Convert the column, or read the file with ml4.read_table.")
        warnings.warn(f"{fault} Such cells count as missing.", Ml4Warning, stacklevel=stacklevel)
    return typed
