"""Notice labels that have not finished arriving."""

from datetime import datetime

import numpy as np
import pandas as pd

from ml4_assets.columns import Floats
from ml4_assets.config import Ml4Config
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.labelled import latest_rows, mature_until, row_times

_PERIODS = 20
_MIN_ROWS = 400


def label_maturity(
    frame: pd.DataFrame, data: Dataset, cfg: Ml4Config, as_of: datetime | None
) -> Verdict:
    """Compare the newest twentieth of the rows that count as mature with each earlier one."""
    if cfg.question.is_asked:
        return Verdict("label_maturity", True, "A question labels only the spans that have ended.")
    times = row_times(frame, cfg)
    if times is None or data.origin is None or len(data) < _MIN_ROWS:
        return Verdict.not_run("label_maturity", "Without times or enough rows there is no trend.")
    rows = (
        latest_rows(frame[cfg.data.id_column].array)
        if cfg.data.id_column
        else np.arange(len(frame))
    )
    rows = rows[times[rows] <= mature_until(cfg, as_of)]
    series = {"share with a label": (times[rows], np.isin(rows, data.origin).astype(np.float64))}
    if data.y.n_classes:
        slots = data.y.slots()
        for label, slot in zip(data.classes[-len(slots) :], slots, strict=True):
            series[f"rate of {label!r}"] = times[data.origin], slot
    for what, (when, values) in series.items():
        if jump := _jump(when, values):
            message = (
                f"Among the newest rows the {what} is {jump[1]:.0%}, against {jump[0]:.0%} before. "
                "If labels arrive late, set split.label_delay to how long they take."
            )
            return Verdict("label_maturity", False, message, (cfg.target,))
    return Verdict("label_maturity", True, "The newest rows are labelled like the earlier ones.")


def _jump(times: Floats, flags: Floats) -> tuple[float, float] | None:
    """Return the usual and the newest rate, if the newest is far outside the usual swings."""
    periods = np.array_split(flags[np.argsort(times, kind="stable")], _PERIODS)
    rates = np.array([period.mean() for period in periods])
    usual = float(np.median(rates[:-1]))
    swing = 1.5 * np.median(np.abs(rates[:-1] - usual))
    chance = np.sqrt(max(usual * (1 - usual), 0.02) / len(periods[-1]))
    return (usual, rates[-1]) if abs(rates[-1] - usual) > max(5 * swing, 5 * chance, 0.1) else None
