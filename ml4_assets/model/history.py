"""Bring a model's look-backs up to date without training it again."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ml4_assets.columns import Columns, Floats
from ml4_assets.columns.frames import frame_columns, named
from ml4_assets.columns.labels import class_codes, read_labels
from ml4_assets.columns.values import to_numbers
from ml4_assets.config import Ml4Config
from ml4_assets.config.data import Label
from ml4_assets.errors import InputError, quoted
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.history.target_lags import TargetLags
from ml4_assets.steps.history.temporal_lags import TemporalLags
from ml4_assets.steps.target import Target, exposure_of


def with_history(
    chain: Chain, local_chain: Chain, frame: pd.DataFrame, cfg: Ml4Config, classes: Sequence[Label]
) -> tuple[Chain, Chain]:
    """Return chains that remember these raw rows, and their labels if the frame has them."""
    columns, steps = frame_columns(frame, chain.inputs[0]), []
    for step, inputs in zip(chain.steps, chain.inputs, strict=True):
        steps.append(step.extended(columns) if isinstance(step, TemporalLags) else step)
        # No look-back reads what comes from related tables, so they need not be at hand.
        if not step.reads_tables and all(name in columns for name in inputs):
            columns = step.added_to(columns, step.transform(columns.only(inputs)))
    if any(isinstance(step, TargetLags) for step in local_chain.steps) and cfg.target in named(
        frame
    ):
        labels = _labels(frame, cfg, classes)
        rows = np.flatnonzero(~np.isnan(labels))
        columns, y = columns.take(rows), Target(labels[rows], len(classes))
        local_chain = _with_labels(local_chain, columns, y)
    return Chain(tuple(steps)), local_chain


def _with_labels(chain: Chain, columns: Columns, y: Target) -> Chain:
    return Chain(
        tuple(s.extended(columns, y) if isinstance(s, TargetLags) else s for s in chain.steps)
    )


def _labels(frame: pd.DataFrame, cfg: Ml4Config, classes: Sequence[Label]) -> Floats:
    target = cfg.target
    raw = frame_columns(frame, [target])[target]
    if not classes:
        values = to_numbers(raw, cfg.data.decimal_marks.get(target, "."))
        if name := cfg.data.exposure_column:
            exposure = np.asarray(exposure_of(frame_columns(frame, [name]), cfg))
            return values / np.where(exposure > 0, exposure, np.nan)
        return values
    labels = read_labels(raw)
    codes = class_codes(labels, classes)
    if unknown := set(labels[np.isnan(codes)]) - {None}:
        raise InputError(
            f"The history has the label {quoted(unknown)}, and the model's classes are "
            f"{quoted(classes)}. Correct or blank those labels."
        )
    return codes
