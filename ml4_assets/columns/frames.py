"""The public edge: users' frames and records to raw columns."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns.arrays import Columns
from ml4_assets.columns.names import name_key
from ml4_assets.columns.zones import ZonedTimes, offset_name
from ml4_assets.errors import InputError, quoted


def named(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with its column names as strings, refusing repeated ones."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame, not {type(frame).__name__}. Convert it.")
    names = [str(name) for name in frame.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {quoted(repeated)}. Rename or drop one.")
    return frame if names == list(frame.columns) else frame.set_axis(names, axis=1)


def frame_columns(frame: pd.DataFrame, names: Iterable[str]) -> Columns:
    frame = named(frame)
    found = _locate(names, frame.columns)
    return Columns({name: _raw(frame, key) for name, key in found.items()}, len(frame))


def _raw(frame: pd.DataFrame, name: str) -> Any:
    """Undo what `Columns.to_frame` does to zoned times."""
    cells = frame[name].array
    if cells.dtype.kind != "M" or offset_name(name) not in frame:
        return cells
    return ZonedTimes.of(np.asarray(cells, "datetime64[us]"), frame[offset_name(name)].to_numpy())


def record_columns(record: Mapping[Any, object], names: Iterable[str]) -> Columns:
    found = _locate(names, record)
    cells = np.fromiter(map(record.__getitem__, found.values()), dtype=object, count=len(found))
    columns = dict(zip(found, cells[:, np.newaxis], strict=False))
    for name, key in found.items():
        if isinstance(record[key], pd.Timestamp) and offset_name(key) in record:
            columns[name] = _raw(pd.DataFrame([record]), key)
    return Columns(columns, 1)


def _locate(names: Iterable[str], present: Any) -> dict[str, Any]:
    """Find each name as it is, or else up to padding, case and separators."""
    found = {name: name if name in present else _respelled(name, present) for name in names}
    if missing := [name for name, key in found.items() if key is None]:
        raise InputError.missing_columns(missing, present)
    return found


def _respelled(name: str, present: Iterable[object]) -> object:
    alike = [key for key in present if name_key(str(key)) == name_key(name)]
    return alike[0] if len(alike) == 1 else None
