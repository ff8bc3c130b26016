"""Cells as a person is shown them: each row's strongest reasons, and a column's segments."""

import numpy as np
import pandas as pd

from ml4_assets.columns import Ints, Strings
from ml4_assets.columns.frames import frame_columns
from ml4_assets.columns.values import Raw, to_levels, to_numbers
from ml4_assets.config import Ml4Config
from ml4_assets.model import Model
from ml4_assets.operations.redaction import MASK, are_product_codes, redact

_MOST_SEGMENTS, _BANDS = 20, 5


def top_reasons(model: Model, frame: pd.DataFrame, most: int) -> pd.DataFrame:
    """Return `reason_<k>`, and its `_value` and `_contribution`, the largest either way first."""
    names, raw = model.recipe.roots, frame_columns(frame, model.input_names)
    if model.tables_needed:
        found = model.root_columns(raw).only(names[len(raw) :])
        raw = raw.updated({name: cells.array for name, cells in found.to_frame().round(4).items()})
    shares, rows = model.reasons(frame).to_numpy(), np.arange(len(frame))
    order = np.argsort(-np.abs(shares), axis=1, kind="stable")[:, :most]
    values = np.empty(order.shape, dtype=object)
    for at in np.unique(order):
        cited = np.nonzero(order == at)
        values[cited] = shown(names[at], raw[names[at]].take(cited[0]), model.config)
    table = {}
    for rank, chosen in enumerate(order.T):
        table[f"reason_{rank + 1}"] = np.array(names, dtype=object)[chosen]
        table[f"reason_{rank + 1}_value"] = values[:, rank]
        table[f"reason_{rank + 1}_contribution"] = shares[rows, chosen]
    return pd.DataFrame(table, frame.index)


def shown(name: str, cells: Raw, cfg: Ml4Config) -> Strings:
    """Write a column's cells as text, with no account number among them."""
    column = to_levels(cells).compact()
    if name in cfg.data.account_columns():
        return column.map(lambda _: MASK).strings()
    return (column if are_product_codes(column.values.tolist()) else column.map(redact)).strings()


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
