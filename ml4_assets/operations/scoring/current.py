"""A stored model, made ready to score: with today's settings, its history and its tables."""

from collections.abc import Hashable
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from ml4_assets.model import Model
from ml4_assets.operations.champion import reading_config
from ml4_assets.operations.experiment import CHAMPION, CLEANED, Experiment
from ml4_assets.operations.home import config_path
from ml4_assets.operations.source.tables import Tables, read_table, stored_tables, table_source
from ml4_assets.planning.labelled import row_times
from ml4_assets.planning.related.question import predicted_column
from ml4_assets.steps.related.database import Database
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.asset_file import WHOLE


def restored(stored: Artifact, experiment: Experiment) -> Model:
    model: Model = stored.value()
    return replace(model, config=reading_config(model, experiment))


def current_model(stored: Artifact, experiment: Experiment) -> Model:
    """Prepare a model for rows that come after all those in the store."""
    model = with_stored_history(restored(stored, experiment), experiment, stored)
    return with_newest_tables(model, experiment)


def current_stamp(experiment: Experiment) -> Hashable:
    """Return what changes when the champion's `current_model` may. It is cheap to poll."""
    # An asset's verdicts are written after it.
    verdicts = experiment.file(CHAMPION).verdicts_path
    paths = [config_path(experiment.home, experiment.name), verdicts]
    if experiment.cfg.temporal.enabled is not False:
        paths += sorted(verdicts.parent.glob(f"{CLEANED}.*.duckdb"))
    found = [path.stat() for path in paths if path.exists()]
    tables = (table_source(experiment, name).stamp() for name in experiment.cfg.related.tables)
    return *tables, *((file.st_ino, file.st_mtime_ns) for file in found)


def with_stored_history(
    model: Model, experiment: Experiment, stored: Artifact, scored: pd.DataFrame | None = None
) -> Model:
    """Add the rows that passed their checks since the model's last, and before those ``scored``.

    A model keeps only the end of its history, so a later row would push out what these need.
    """
    cfg, last = model.config, stored.manifest.facts.get("learned_until")
    if not model.reads_history or last is None or cfg.split.time_column not in model.input_names:
        return model
    windows = experiment.data_windows
    since = windows.key(datetime.fromtimestamp(last, UTC).date()) if windows else WHOLE
    if not (later := [key for key in experiment.frames(CLEANED) if key >= since]):
        return model
    rows = experiment.rows(CLEANED, later)
    times = np.asarray(row_times(rows, cfg))
    asked = np.empty(0) if scored is None else np.asarray(row_times(scored, cfg))
    rows = rows[(times > last) & (times < np.fmin.reduce(asked, initial=np.inf))]
    return model.with_history(rows) if len(rows) else model


def with_stored_tables(model: Model, experiment: Experiment) -> Model:
    """Prepare to score rows that are in the store, beside the tables that are."""
    return model.with_tables(stored_tables(experiment)) if model.tables_needed else model


def with_newest_tables(model: Model, experiment: Experiment) -> Model:
    """Prepare to score rows that may be later than all in the store."""
    return model.with_tables(newest_tables(model, experiment)) if model.tables_needed else model


def newest_tables(model: Model, experiment: Experiment) -> Database:
    """Return the tables as their sources have them now, in only the columns that are needed."""
    cfg = model.config

    def load(name: str) -> pd.DataFrame:
        needed: list[str | None] = [*model.tables_needed.get(name, ())]
        if cfg.question.is_asked:  # which makes its rows from these
            table, (subject, column) = cfg.related.tables[name], predicted_column(cfg)
            needed += [table.key, table.time_column, *table.links, *[column] * (subject == name)]
        return read_table(experiment, name, set(filter(None, needed)))

    return Database(Tables(dict.fromkeys(cfg.related.tables, load)))
