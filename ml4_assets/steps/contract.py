"""Whether a step gives the columns that it declares."""

import numpy as np

from ml4_assets.columns import Column, Levels
from ml4_assets.errors import quoted
from ml4_assets.recipe import Kind
from ml4_assets.steps.base import Produced, Step

_FORMS = {
    Kind.CATEGORY: "Levels of distinct strings",
    Kind.TEXT: "Levels of distinct strings",
    Kind.TIME: "an array of datetime64[us]",
}


def broken_promise(step: Step, produced: Produced, n_rows: int) -> str | None:
    """Say how ``produced`` differs from `step.outputs`, as the rest of a sentence about it."""
    if set(produced) != set(step.output_names()):
        return f"declares {quoted(step.output_names())} and gives {quoted(produced)}"
    for output in step.outputs():
        column = produced[output.name]
        if not _is_of_kind(column, output.kind):
            form = _FORMS.get(output.kind, "an array of float64, with NaN for an infinity")
            return f"must give {output.name!r} as {form}"
        if len(column) != n_rows:
            return f"gives {output.name!r} {len(column):,} cells for {n_rows:,} rows"
    return None


def _is_of_kind(column: Column, kind: Kind) -> bool:
    if kind in (Kind.CATEGORY, Kind.TEXT):
        if not isinstance(column, Levels):
            return False
        return len({cell for cell in column.values if isinstance(cell, str)}) == len(column.values)
    if not isinstance(column, np.ndarray) or column.ndim != 1:
        return False
    if kind is Kind.TIME:
        return bool(column.dtype == "datetime64[us]")
    return column.dtype == np.float64 and not np.isinf(column).any()
