"""Each row's strongest reasons, as a person is shown them."""

import numpy as np
import pandas as pd

from ml4_assets.columns import Strings
from ml4_assets.columns.frames import frame_columns
from ml4_assets.columns.values import Raw, to_levels
from ml4_assets.config import Ml4Config
from ml4_assets.model import Model
from ml4_assets.operations.redaction import MASK, are_product_codes, redact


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
