"""The public edge: users' frames and records to raw columns."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from ml4_assets.columns.arrays import Columns
from ml4_assets.columns.names import among, name_key
from ml4_assets.columns.zones import ZonedTimes, offset_name
from ml4_assets.errors import InputError, quoted

Frame = Any
"""A pandas or Polars frame, lazy or not, or an Arrow table."""
_Method = TypeVar("_Method", bound=Callable[..., Any])


def named(frame: Frame, needed: Collection[str] = ()) -> pd.DataFrame:
    """Return any frame as pandas, with its column names as strings, refusing repeated ones.

    Of a frame that must be converted, the columns that are not ``needed`` may be left out.
    """
    if not isinstance(frame, pd.DataFrame):
        from ml4_assets.columns.foreign import to_arrow, to_pandas  # pandas alone needs no Arrow

        frame = to_pandas(to_arrow(frame, partial(among, needed)))
    names = [str(name) for name in frame.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {quoted(repeated)}. Rename or drop one.")
    return frame if names == list(frame.columns) else frame.set_axis(names, axis=1)


def like(frame: Frame, result: pd.DataFrame | pd.Series) -> Frame:
    """Return a result in the library that ``frame`` came from. A lazy frame's is eager."""
    if isinstance(frame, pd.DataFrame):
        return result
    from ml4_assets.columns.foreign import from_pandas

    return from_pandas(result, frame)


def in_callers_kind(method: _Method) -> _Method:
    """Let a model's method for pandas rows take any frame, and answer in the same kind."""

    @wraps(method)
    def converting(self: Any, frame: Frame, *args: Any, **kwargs: Any) -> Frame:
        return like(frame, method(self, named(frame, self.input_names), *args, **kwargs))

    return cast(_Method, converting)


def frame_columns(frame: Frame, names: Iterable[str]) -> Columns:
    frame = named(frame, names := list(names))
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
