"""What the holdout showed of a model, as tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ml4_assets.errors import InputError
from ml4_assets.notebook import display

_MAIN_INPUTS = 8


def effects_table(measures: Mapping[str, Any]) -> pd.DataFrame:
    rows = [
        (effect["column"], pd.Timestamp(v) if effect["kind"] == "date" else v, effect["label"], p)
        for effect in _measured(measures, "effects")
        for v, p in zip(effect["values"], effect["predictions"], strict=True)
    ]
    table = pd.DataFrame(rows, columns=["column", "value", "class", "prediction"])
    return table if measures["classes"] else table.drop(columns="class")


def segments_table(measures: Mapping[str, Any]) -> pd.DataFrame:
    columns = ["segment", "rows", "error", "error_elsewhere"]
    return pd.DataFrame(_measured(measures, "segments"), columns=columns)


def notebook_view(heading: str, measures: Mapping[str, Any]) -> str:
    if not measures:
        return display(heading, "It has not been measured.", {})
    figures = dict(measures["holdout"])
    n_rows, spans = figures.pop("n_rows"), measures["intervals"]
    scores = [
        {
            "metric": name,
            "holdout": value,
            **{end: spans.get(name, {}).get(end) for end in ("low", "high")},
            "baseline": measures["baseline"].get(name),
        }
        for name, value in figures.items()
    ]
    rises = [{"column": c, "rise in loss": rise} for c, rise in measures["importance"].items()]
    return display(
        heading,
        f"Measured on {n_rows:,} rows kept back from training ({measures['split']['policy']}).",
        {
            "Scores, with 95% intervals": scores,
            "Main inputs, by what shuffling each costs": rises[:_MAIN_INPUTS],
            "Where the error is clearly worse": [
                {key: value for key, value in segment.items() if key != "columns"}
                for segment in measures.get("segments", ())
            ],
        },
    )


def _measured(measures: Mapping[str, Any], name: str) -> Any:
    if name not in measures:
        raise InputError(f"This model was stored without its {name}. Train it again to get them.")
    return measures[name]
