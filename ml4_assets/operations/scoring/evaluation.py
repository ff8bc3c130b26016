"""Gathers what `ml4 evaluate` judges: the holdout, later partitions, or a labelled file."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from ml4_assets.columns.frames import frame_columns
from ml4_assets.columns.values import to_times
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, TooFewRowsError
from ml4_assets.evaluation.drift import score_labelled
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.model import Model
from ml4_assets.model.metrics import metric_name
from ml4_assets.operations.building.state import frames_version
from ml4_assets.operations.champion import chosen_model, load_model
from ml4_assets.operations.experiment import (
    CLEANED,
    EVALUATION_MODEL,
    HOLDOUT,
    PREDICTOR,
    RAW,
    Experiment,
)
from ml4_assets.operations.models.keeping import Validation
from ml4_assets.operations.models.unseen_rows import raw_rows
from ml4_assets.operations.scoring.issued_scores import IssuedScores, first_scores
from ml4_assets.operations.source.row_ids import row_hashes, row_keys
from ml4_assets.pipeline.cleaning import clean_frame
from ml4_assets.pipeline.run import Run
from ml4_assets.planning.labelled import labelled, row_times
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.frames import PARTITION_COLUMN
from ml4_assets.store.manifest import Manifest


@dataclass(frozen=True, eq=False)
class Evaluation:
    title: str
    scored: Scored
    segments: pd.Series | None
    """For each scored row, its cell in the column that was asked for."""
    left_out: dict[str, int]
    metric: str
    model_id: str | None = None
    """``None`` for issued scores, which come from several models."""


def on_store(experiment: Experiment, key: str | None, by: str | None, holdout: bool) -> Evaluation:
    """Use the holdout of the model ``key``, else later partitions, else the champion's holdout."""
    model = chosen_model(experiment, key, or_newest=True).manifest
    if not (key or holdout) and experiment.data_windows:
        with suppress(TooFewRowsError):
            return _on_later_partitions(experiment, by)
    identity, cells = model.model_id, None
    stored = experiment.models.get(identity)
    kept = (stored and Validation.kept_with(stored)) or _validated_again(experiment, model)
    cfg = kept.model.config
    if by is not None:  # its holdout has to be found among the rows as they are now
        cleaned = clean_frame(raw := raw_rows(experiment, experiment.feeding(model.window)), cfg)
        positions = pd.Series(np.arange(len(raw)), row_keys(cleaned, cfg))
        rows = positions[~positions.index.duplicated(keep="last")].reindex(kept.held_out)
        if rows.isna().any():
            raise InputError(
                f"The rows have changed since {identity} was trained, so its holdout cannot be "
                f"split by {by!r}. Leave out --by, or give labelled rows as DATA."
            )
        cells = _cells(experiment, by, cleaned, lambda: raw).take(rows.astype(int))
    title = f"the holdout of {identity}, scored by its evaluation model"
    return Evaluation(title, kept.holdout, cells, {}, metric_name(cfg), identity)


def _validated_again(experiment: Experiment, model: Manifest) -> Validation:
    """Score the holdout of a model that an earlier release trained, if its assets are as then."""
    key = model.window
    file, split = experiment.file(EVALUATION_MODEL, key), experiment.file(HOLDOUT, key).load()
    found, inputs = experiment.file(PREDICTOR, key).usable(), file.require().inputs
    frames = experiment.frames(CLEANED, experiment.feeding(key))
    versions = found and found.model_id, frames_version(frames), split.manifest.build_key
    if versions != (model.model_id, inputs[CLEANED], inputs[HOLDOUT]):
        raise InputError(f"The holdout of {model.model_id} is gone. Give labelled rows as DATA.")
    evaluated, cleaned = load_model(file), experiment.within(experiment.rows(CLEANED, frames), key)
    # The moment of training, which need not be today's.
    as_of = None if inputs["as_of"] == "None" else datetime.fromisoformat(inputs["as_of"])
    return Validation.of(Run(evaluated.config, cleaned, as_of), evaluated, split.value())


def _on_later_partitions(experiment: Experiment, by: str | None) -> Evaluation:
    """Judge the scores that were issued, whichever model each came from."""
    cfg = experiment.cfg
    if not (frames := experiment.frames(CLEANED, experiment.frames(experiment.forward))):
        raise TooFewRowsError("No partition has been scored.")

    def raw() -> pd.DataFrame:
        for key, frame in frames.items():
            if experiment.file(RAW, key).require().content_hash != frame.inputs[RAW]:
                raise InputError(f"The rows of {key} have changed. Run the experiment again first.")
        return experiment.rows(RAW, frames)

    cleaned = experiment.rows(CLEANED, frames)
    cells = None if by is None else _cells(experiment, by, cleaned, raw)
    issued = first_scores(experiment.record, cleaned, cfg)
    cleaned, issued = cleaned.take(issued.index), issued.reset_index(drop=True)
    classes = load_model(next(experiment.built(PREDICTOR))[0]).recipe.classes
    scored = IssuedScores.of(labelled(cleaned, cfg, cfg.operations.as_of, classes), issued, cfg)
    title = f"scores issued for the partitions {min(frames)} to {max(frames)}"
    segments = _pick(cells, cleaned, scored)
    return Evaluation(title, scored, segments, scored.data.left_out, metric_name(cfg))


def on_file(
    model: Model, identity: str, frame: pd.DataFrame, by: str | None, data: str
) -> Evaluation:
    if (scored := score_labelled(model, frame)) is None:
        raise InputError(f"No row has a final label in {model.config.target!r}. Add some that do.")
    cells = None if by is None else pd.Series(frame_columns(frame, [by])[by], frame.index)
    title, segments = f"{data}, scored by {identity}", _pick(cells, frame, scored)
    left_out, metric = scored.data.left_out, metric_name(model.config)
    return Evaluation(title, scored, segments, left_out, metric, identity)


def n_learned(experiment: Experiment, model: Artifact, rows: pd.DataFrame, cfg: Ml4Config) -> int:
    """Count the rows that equal one which the model was trained on."""
    until, times = model.manifest.facts.get("learned_until"), row_times(rows, cfg)
    if until is not None and times is not None:
        rows = rows[times <= until]
    hashes, seen = row_hashes(clean_frame(rows, cfg), cfg), np.zeros(len(rows), dtype=bool)
    for key in experiment.frames(CLEANED) if len(rows) else ():
        known = experiment.rows(CLEANED, [key]).dropna(subset=[experiment.cfg.target])
        seen |= hashes.isin(row_hashes(known, cfg)).to_numpy()
    return int(seen.sum())


def _cells(
    experiment: Experiment, by: str, cleaned: pd.DataFrame, raw: Callable[[], pd.DataFrame]
) -> pd.Series:
    """Return a column of cleaned rows, or one that only the raw rows beside them have."""
    if by == PARTITION_COLUMN and (windows := experiment.data_windows):
        return pd.Series(windows.holding(to_times(cleaned[experiment.cfg.split.time_column].array)))
    return cleaned[by] if by in cleaned else pd.Series(frame_columns(raw(), [by])[by])


def _pick(cells: pd.Series | None, frame: pd.DataFrame, scored: Scored) -> pd.Series | None:
    return None if cells is None else cells.loc[frame.index[scored.data.origin]]
