"""Turns a column into a few named segments, for `ml4 evaluate --by`."""

import numpy as np
import pandas as pd

from ml4_assets.columns import Ints, Strings
from ml4_assets.columns.values import to_numbers
from ml4_assets.config import Ml4Config
from ml4_assets.operations.scoring.reasons import shown

_MOST_SEGMENTS, _BANDS = 20, 5


def segment_names(cells: pd.Series, by: str, cfg: Ml4Config) -> tuple[Strings, Ints]:
    """Return each row's segment, and an order of the rows in which segments read well."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        cells = cells.dt.strftime("%Y-%m")
    names = pd.Series(shown(by, cells.array, cfg))
    numbers = pd.Series(to_numbers(names.array))
    is_numeric = by not in cfg.data.string_columns() and numbers.count() == names.count()
    if names.nunique() > _MOST_SEGMENTS and is_numeric:
        bands = numbers.groupby(np.ceil(numbers.rank(method="min", pct=True) * _BANDS))
        low, high = (bands.transform(end).map("{:g}".format) for end in ("min", "max"))
        names = (low + " to " + high).where(names.notna())
    elif names.nunique() > _MOST_SEGMENTS and not names.str.fullmatch(r"\d{4}(-\d\d){1,2}").all():
        common = names.isin(names.value_counts().index[:_MOST_SEGMENTS]) | names.isna()
        names = names.where(common, "(other)")
    order = (numbers if is_numeric else names.mask(names == "(other)")).sort_values(kind="stable")
    return names.fillna("(missing)").to_numpy(), order.index.to_numpy()
