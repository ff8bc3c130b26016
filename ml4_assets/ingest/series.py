"""Arrow columns as pandas holds them."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ml4_assets.ingest.columns import Ints
from ml4_assets.ingest.spelling import LARGEST_EXACT
from ml4_assets.ingest.values import distinct

_NULLABLE = {
    pa.int64(): pd.Int64Dtype(),
    pa.uint64(): pd.UInt64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}
_MOST_LABELS = 1000


def fits_float(integers: pa.ChunkedArray) -> bool:
    return all(abs(end or 0) <= LARGEST_EXACT for end in pc.min_max(integers).as_py().values())


def to_series(values: pa.ChunkedArray, nullable: bool, one_case: bool) -> Any:
    """Use NumPy's types where they hold the values exactly, unless asked for nullable ones."""
    if pa.types.is_string(values.type):
        # Equal cells share one string, which is quicker and far smaller.
        codes, cells = distinct(values)
        if one_case and len(cells) <= _MOST_LABELS:
            cells = _in_one_case(cells, codes)
        return pd.Series(np.array(cells, dtype=object).take(codes), dtype=object, copy=False)
    gapped = values.type in _NULLABLE and values.null_count > 0
    inexact = gapped and (pa.types.is_boolean(values.type) or not fits_float(values))
    if inexact or (nullable and values.type in _NULLABLE):
        return values.to_pandas(types_mapper=_NULLABLE.get).array
    return np.require(values.to_numpy(), requirements="W")


def _in_one_case(cells: list[Any], codes: Ints) -> list[Any]:
    """Spell a word as most rows do. In short codes and those with digits, case has meaning."""
    alike = defaultdict(list)
    for at, cell in enumerate(cells[:-1]):
        if (len(cell) > 2 or cell.lower() == "no") and not any(map(str.isdigit, cell)):
            alike[cell.casefold()].append(at)
    if groups := [group for group in alike.values() if len(group) > 1]:
        counts = np.bincount(codes[codes >= 0])
        for group in groups:
            usual = cells[max(group, key=lambda at: counts[at])]
            for at in group:
                if cells[at] in (usual.lower(), usual.upper(), usual.title(), usual.capitalize()):
                    cells[at] = usual
    return cells
