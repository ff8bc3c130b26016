"""Gathers what `ml4 evaluate` judges: the holdout, later partitions, or a labelled file."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from ml4_assets.columns.frames import frame_columns
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, TooFewRowsError
from ml4_assets.evaluation.drift import score_labelled
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.model import Model
from ml4_assets.model.metrics import metric_name
from ml4_assets.operations.building.products import value_of
from ml4_assets.operations.building.state import frames_version
from ml4_assets.operations.champion import chosen_id, load_model
from ml4_assets.operations.experiment import (
    CLEANED,
    EVALUATION_MODEL,
    HOLDOUT,
    PREDICTOR,
    RAW,
    Experiment,
)
from ml4_assets.operations.models.keeping import Evidence
from ml4_assets.operations.models.unseen_rows import raw_rows
from ml4_assets.operations.scoring.issued_scores import IssuedScores, first_scores
from ml4_assets.operations.source.row_ids import row_hashes, row_keys
from ml4_assets.pipeline.cleaning import clean_frame
from ml4_assets.planning.labelled import labelled, row_times
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.frames import PARTITION_COLUMN, stack
from ml4_assets.store.record import model_id, window_of
from ml4_assets.store.slot import WHOLE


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
    identity = chosen_id(experiment, key)
    if not (key or holdout) and _scored_partitions(experiment):
        with suppress(TooFewRowsError):
            return _on_later_partitions(experiment, by)
    stored = experiment.models.get(identity)
    if stored is None or (evidence := Evidence.kept_with(stored)) is None:
        return _on_stored_split(experiment, identity, by)
    cfg, cells = evidence.model.config, None
    if by is not None:
        cells = _held_out_cells(experiment, identity, evidence, by)
    title = f"the holdout of {identity}, scored by its evaluation model"
    return Evaluation(title, evidence.holdout, cells, {}, metric_name(cfg), identity)


def _held_out_cells(experiment: Experiment, identity: str, kept: Evidence, by: str) -> pd.Series:
    """Find a model's holdout among the rows as they are now."""
    cfg, keys = kept.model.config, experiment.feeding(window_of(identity))
    raw = raw_rows(experiment, keys)
    cleaned = clean_frame(raw, cfg)
    positions = pd.Series(np.arange(len(raw)), row_keys(cleaned, cfg))
    rows = positions[~positions.index.duplicated(keep="last")].reindex(kept.held_out)
    if rows.isna().any():
        raise InputError(
            f"The rows have changed since {identity} was trained, so its holdout cannot be split "
            f"by {by!r}. Leave out --by, or give labelled rows as DATA."
        )
    if by == PARTITION_COLUMN and (windows := experiment.data_windows):
        return cleaned[cfg.split.time_column].take(rows.astype(int)).map(windows.key)
    cells = cleaned[by] if by in cleaned else pd.Series(frame_columns(raw, [by])[by])
    return cells.take(rows.astype(int))


def _on_stored_split(experiment: Experiment, identity: str, by: str | None) -> Evaluation:
    """Score the holdout again, for a model that an earlier release trained."""
    key = window_of(identity)
    if not (found := experiment.slot(PREDICTOR, key).usable()) or model_id(key, found) != identity:
        raise InputError(f"The holdout of {identity} was not kept. Give labelled rows as DATA.")
    slot, split = experiment.slot(EVALUATION_MODEL, key), experiment.slot(HOLDOUT, key).load()
    model, inputs = load_model(slot), slot.require().inputs
    # The frames as they are stored, which this release need not count as current.
    stored = {k: experiment.slot(CLEANED, k).usable() for k in experiment.feeding(key)}
    frames = {k: found for k, found in stored.items() if found and found.n_rows}
    if inputs[CLEANED] != frames_version(frames) or inputs[HOLDOUT] != split.manifest.build_key:
        raise InputError(f"The rows have changed since {slot} was trained. Train it again first.")
    cleaned, cells = _stored_rows(experiment, list(frames), by)
    cleaned = experiment.within(cleaned, key)
    # The moment of training, which need not be today's.
    as_of = None if inputs["as_of"] == "None" else datetime.fromisoformat(inputs["as_of"])
    held = labelled(cleaned, model.config, as_of).take(value_of(split).fold.valid)
    scored = Scored(held, model.predict_columns(held.columns), model.decision)
    title, metric = f"the holdout, which {slot} never saw", metric_name(model.config)
    return Evaluation(title, scored, _pick(cells, cleaned, scored), {}, metric, identity)


def _on_later_partitions(experiment: Experiment, by: str | None) -> Evaluation:
    """Judge the scores that were issued, whichever model each came from."""
    cfg, keys = experiment.cfg, _scored_partitions(experiment)
    cleaned, cells = _stored_rows(experiment, keys, by)
    issued = first_scores(experiment.record, cleaned, cfg)
    cleaned, issued = cleaned.take(issued.index), issued.reset_index(drop=True)
    classes = load_model(next(experiment.built(PREDICTOR))[0]).recipe.classes
    scored = IssuedScores.of(labelled(cleaned, cfg, cfg.operations.as_of, classes), issued, cfg)
    title = f"scores issued for the partitions {keys[0]} to {keys[-1]}"
    segments = _pick(cells, cleaned, scored)
    return Evaluation(title, scored, segments, scored.data.left_out, metric_name(cfg))


def _scored_partitions(experiment: Experiment) -> list[str]:
    return [
        key
        for key in experiment.stored_keys(experiment.forward)
        if key != WHOLE
        and all(
            (found := experiment.slot(asset, key).usable()) and found.n_rows
            for asset in (experiment.forward, CLEANED)
        )
    ]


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
    for key in experiment.stored_keys(CLEANED) if len(rows) else ():
        slot = experiment.slot(CLEANED, key)
        if (found := slot.usable()) and found.n_rows:
            known = slot.load().rows.dropna(subset=[experiment.cfg.target])
            seen |= hashes.isin(row_hashes(known, cfg)).to_numpy()
    return int(seen.sum())


def _stored_rows(
    experiment: Experiment, keys: list[str], by: str | None
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Return cleaned rows, and a column that only the raw rows beside them may have."""
    frames = [experiment.slot(CLEANED, key).load().rows for key in keys]
    cleaned = stack(frames)
    if by is None or by in cleaned:
        return cleaned, cleaned.get(by)
    if by == PARTITION_COLUMN:
        return cleaned, pd.Series(np.repeat(keys, list(map(len, frames))))
    pieces, present = [], dict[str, None]()
    for key in keys:
        raw = experiment.slot(RAW, key).load()
        if raw.manifest.content_hash != experiment.slot(CLEANED, key).require().inputs[RAW]:
            raise InputError(f"The rows of {key} have changed. Run the experiment again first.")
        pieces.append(raw.rows.filter([by]))
        present |= dict.fromkeys(raw.rows)
    if by not in present:
        raise InputError.missing_columns([by], present)
    return cleaned, stack(pieces)[by]


def _pick(cells: pd.Series | None, frame: pd.DataFrame, scored: Scored) -> pd.Series | None:
    return None if cells is None else cells.loc[frame.index[scored.data.origin]]
