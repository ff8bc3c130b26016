"""Bring a model's look-backs up to date without training it again."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ml4_assets.errors import InputError, quoted
from ml4_assets.ingest.columns import Columns, Floats
from ml4_assets.ingest.frames import frame_columns, named
from ml4_assets.ingest.values import to_numbers
from ml4_assets.planning.labels import class_codes, read_labels
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.history.target_lags import TargetLags
from ml4_assets.steps.history.temporal_lags import TemporalLags
from ml4_assets.steps.target import Target

if TYPE_CHECKING:
    from ml4_assets.model.model import Model


def with_history(model: "Model", frame: pd.DataFrame) -> "Model":
    """Return a copy that remembers these raw rows, and their labels if the frame has them."""
    if not model.reads_history:
        raise InputError(
            "This model has no look-backs, so history would change nothing. "
            "Score without it, or train with temporal.enabled."
        )
    columns, steps = frame_columns(frame, model.input_names), []
    for step, inputs in zip(model.chain.steps, model.chain.inputs, strict=True):
        steps.append(step.extended(columns) if isinstance(step, TemporalLags) else step)
        columns = columns.updated(step.transform(columns.only(inputs)), step.dropped_names())
    local_chain = model.local_chain
    if model.config.temporal.add_target_lags and model.config.target in named(frame):
        labels = _labels(model, frame)
        rows = np.flatnonzero(~np.isnan(labels))
        columns, y = columns.take(rows), Target(labels[rows], len(model.recipe.classes))
        local_chain = _with_labels(local_chain, columns, y)
    return replace(model, chain=Chain(tuple(steps)), local_chain=local_chain)


def _with_labels(chain: Chain, columns: Columns, y: Target) -> Chain:
    return Chain(
        tuple(s.extended(columns, y) if isinstance(s, TargetLags) else s for s in chain.steps)
    )


def _labels(model: "Model", frame: pd.DataFrame) -> Floats:
    target, classes = model.config.target, model.recipe.classes
    raw = frame_columns(frame, [target])[target]
    if not classes:
        return to_numbers(raw, model.config.data.decimal_marks.get(target, "."))
    labels = read_labels(raw)
    codes = class_codes(labels, classes)
    if unknown := set(labels[np.isnan(codes)]) - {None}:
        raise InputError(
            f"The history has the label {quoted(unknown)}, and the model's classes are "
            f"{quoted(classes)}. Correct or blank those labels."
        )
    return codes
