"""Type the rows that are to be scored, without losing cells quietly."""

import warnings

import pandas as pd

from ml4_assets.errors import InputError, Ml4Warning
from ml4_assets.ingest.columns import Columns, Levels
from ml4_assets.ingest.frames import frame_columns
from ml4_assets.ingest.values import unreadable
from ml4_assets.steps.base import Step

_STRAYS = 10


def typed_columns(frame: pd.DataFrame, clean: Step, max_share: float) -> Columns:
    """A few unreadable cells count as missing; many mean that the column is spelled otherwise."""
    raw = frame_columns(frame, clean.input_names())
    typed = Columns(clean.transform(raw), raw.n_rows)
    for name, column in typed.items():
        if isinstance(column, Levels) or not (n_lost := len(unreadable(raw[name], column))):
            continue
        kind = "dates" if column.dtype.kind == "M" else "numbers"
        fault = f"{n_lost:,} cells of {name!r} cannot be read as the {kind} that training saw."
        if n_lost > max(_STRAYS, max_share * raw.n_rows):
            raise InputError(f"{fault} Convert the column, or read the file with ml4.read_table.")
        warnings.warn(f"{fault} They count as missing.", Ml4Warning, stacklevel=4)
    return typed
