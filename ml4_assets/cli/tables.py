"""Small tables of figures, for a terminal."""

from typing import Any

import numpy as np
import pandas as pd


def as_text(table: pd.DataFrame) -> str:
    return str(table.map(_cell).to_string(index=False))


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return "".join(c if c.isprintable() else " " for c in str(value))
    return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
