"""Find the distinct cells of any array, so that each is parsed once however many rows hold it."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns.arrays import Ints, Levels

HAS_ARROW = find_spec("pyarrow") is not None
"""An exported model does without it, being half as large again with it."""
if HAS_ARROW:
    import pyarrow as pa

Raw = Any
"""Cells as users hold them: a NumPy, pandas or Arrow array, or a column that is already typed."""

FEW_CELLS = 64
"""Up to here, a plain loop over the cells is quicker than setting up a call to a library."""

_ROWS = np.arange(FEW_CELLS)
_ROWS.flags.writeable = False
_PROBED_ROWS = 4096


def distinct(raw: Raw) -> tuple[Ints, list[Any]]:
    """Return ``codes`` and ``cells``, such that row i holds ``cells[codes[i]]``.

    A code of -1 points at a final ``None``. Cells may repeat where merging them would not pay
    (a short array) or not be safe (objects of mixed types).
    """
    if isinstance(raw, np.ndarray) and len(raw) <= FEW_CELLS:
        return _ROWS[: len(raw)], raw.tolist() if raw.dtype.kind == "O" else list(raw)
    if isinstance(raw, Levels):
        return raw.codes, [*raw.values, None]
    if isinstance(raw, pd.Series | pd.Index):
        return distinct(raw.array)
    if type(raw) is pd.arrays.NumpyExtensionArray:
        return distinct(np.asarray(raw))
    if isinstance(raw, list | tuple):
        return distinct(np.fromiter(raw, dtype=object, count=len(raw)))
    if HAS_ARROW and isinstance(raw, pa.Array | pa.ChunkedArray):
        return _of_text(raw) if pa.types.is_string(raw.type) else distinct(raw.to_pylist())
    if isinstance(raw.dtype, pd.ArrowDtype):
        return distinct(pa.array(raw))
    if raw.dtype.kind in "OUST" and not isinstance(raw.dtype, pd.CategoricalDtype):
        return _of_objects(np.ascontiguousarray(raw, dtype=object))
    codes, values = pd.factorize(raw)
    # Python's numbers are quicker to parse than NumPy's, but `tolist` would garble NumPy's times.
    return codes, [*(values.tolist() if raw.dtype.kind in "biuf" else values), None]


def _of_text(text: Raw) -> tuple[Ints, list[Any]]:
    encoded = pa.chunked_array(text).dictionary_encode().combine_chunks()
    cells = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
    return encoded.indices.fill_null(-1).to_numpy(), [*cells, None]


def _of_objects(objects: Raw) -> tuple[Ints, list[Any]]:
    rows, unshared = _unshared(objects)
    if pd.api.types.infer_dtype(unshared) != "string":  # pandas would take True for 1
        return rows, unshared.tolist()
    # Given only strings, pandas would end each at its first NUL.
    codes, texts = pd.factorize(np.append(unshared, np.array([None])))
    return codes.take(rows), [*texts.tolist(), None]


def _unshared(objects: Raw) -> tuple[Ints, Raw]:
    """Return each row's position among the array's objects, each listed once, and that list.

    The readers of pandas and Arrow give equal cells one string object, and hashing its address
    is four times as quick as pandas' look-up of its text.
    """
    addresses = np.frombuffer(objects, dtype=np.intp)
    if len(pd.unique(addresses[:_PROBED_ROWS])) > 0.95 * _PROBED_ROWS:
        return np.arange(len(objects)), objects
    rows, addresses = pd.factorize(addresses)
    unshared = np.empty(len(addresses), dtype=np.intp)
    unshared[rows] = np.arange(len(rows))
    return rows, objects[unshared]
