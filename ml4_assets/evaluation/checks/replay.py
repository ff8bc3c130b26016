"""Make sure that the predictor that was stored is the one that was trained."""

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.columns.frames import frame_columns, record_columns
from ml4_assets.errors import quoted
from ml4_assets.evaluation.checks.differences import TOLERANCE, differing
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model import Model
from ml4_assets.planning.dataset import Dataset

_ROWS = 100
_ALONE = 5


def replay(trained: Model, reloaded: Model, data: Dataset) -> Verdict:
    """Score raw rows with both, in a batch and one at a time."""
    frame = _probe_rows(trained, data).to_frame()
    if (reloaded.input_names, reloaded.recipe) != (trained.input_names, trained.recipe):
        return _failure("has another recipe")
    raw = frame_columns(frame, trained.input_names)
    if moved := differing(trained.engineer(raw), reloaded.engineer(raw)):
        return _failure(f"gives other values for {quoted(moved)}", moved)
    batch = trained.predict_columns(raw)
    if not np.allclose(reloaded.predict_columns(raw), batch, rtol=TOLERANCE, atol=TOLERANCE):
        return _failure("gives other predictions")
    for row, record in enumerate(frame.head(_ALONE).to_dict("records")):
        alone = reloaded.predict_columns(record_columns(record, reloaded.input_names))
        if not np.allclose(alone, batch[row], rtol=TOLERANCE, atol=TOLERANCE):
            return _failure("scores a row alone differently from that row in a batch")
    return Verdict("replay", True, f"The reloaded predictor repeats {len(frame)} predictions.")


def _probe_rows(model: Model, data: Dataset) -> Columns:
    columns, cfg = data.sample(_ROWS).columns.only(model.input_names), model.config
    clock = cfg.temporal.event_time_column or cfg.split.time_column
    if not model.reads_history or clock is None:
        return columns
    # All at one moment after the stored history, the rows cannot see each other.
    times = data.columns[clock]
    step = np.timedelta64(1, "D") if times.dtype.kind == "M" else 1
    return columns.updated({clock: np.full(columns.n_rows, np.nanmax(times) + step)})


def _failure(fault: str, columns: list[str] | None = None) -> Verdict:
    message = f"The stored predictor, loaded afresh, {fault}. Train it again."
    return Verdict("replay", False, message, tuple(columns or ()))
