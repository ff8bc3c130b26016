"""Arrow columns as pandas holds them."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ml4_assets.columns.casing import usual_spellings
from ml4_assets.columns.distinct import distinct
from ml4_assets.sources.arrow_casts import fits_float

_NULLABLE = {
    pa.int64(): pd.Int64Dtype(),
    pa.uint64(): pd.UInt64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}


def to_series(values: pa.ChunkedArray, *, nullable: bool, one_case: bool) -> Any:
    """Use NumPy's types where they hold the values exactly, unless asked for nullable ones."""
    if pa.types.is_string(values.type):
        # Equal cells share one string, which is quicker and far smaller.
        codes, cells = distinct(values)
        if one_case:
            usual = usual_spellings(cells[:-1], lambda: np.bincount(codes[codes >= 0]))
            for retyped, meant in usual.items():
                cells[retyped] = cells[meant]
        return pd.Series(np.array(cells, dtype=object).take(codes), dtype=object, copy=False)
    if pa.types.is_dictionary(values.type) or getattr(values.type, "tz", None):
        return values.to_pandas().array
    gapped = values.type in _NULLABLE and values.null_count > 0
    inexact = gapped and (pa.types.is_boolean(values.type) or not fits_float(values))
    if inexact or (nullable and values.type in _NULLABLE):
        return values.to_pandas(types_mapper=_NULLABLE.get).array
    return np.require(values.to_numpy(), requirements="W")
