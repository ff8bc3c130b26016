"""Small tables of figures, for a terminal or as JSON."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def as_text(table: pd.DataFrame) -> str:
    return str(table.map(_cell).to_string(index=False))


def records(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Return each table's rows as plain data, with null for what is missing."""
    texts = {name: t.to_json(orient="records", date_format="iso") for name, t in tables.items()}
    return {name: json.loads(text) for name, text in texts.items()}


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return "".join(c if c.isprintable() else " " for c in str(value))
    return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
