"""A stored model, made ready to score rows that come after all those in the store."""

from collections.abc import Hashable
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from ml4_assets.model import Model
from ml4_assets.model.files import restore
from ml4_assets.operations.champion import chosen_model, reading_config
from ml4_assets.operations.experiment import CHAMPION, CLEANED, Experiment
from ml4_assets.operations.home import config_path
from ml4_assets.operations.scoring.tables import tables_stamp, with_newest_tables
from ml4_assets.planning.labelled import row_times
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.frames import stack
from ml4_assets.store.slot import WHOLE


class Current(NamedTuple):
    model: Model
    artifact: Artifact
    window: str


def current_model(experiment: Experiment, key: str | None = None) -> Current:
    """Load the champion, or the model that ``key`` names, with the newest history and tables."""
    artifact, window = chosen_model(experiment, key)
    model = restore(artifact.files)
    model = replace(model, config=reading_config(model, experiment))
    model = with_stored_history(model, experiment, artifact)
    return Current(with_newest_tables(model, experiment), artifact, window)


def current_stamp(experiment: Experiment) -> Hashable:
    """Return what changes when `current_model` may give another model. It is cheap to poll."""
    # An asset's verdicts are written after it.
    verdicts = experiment.slot(CHAMPION).verdicts_path
    paths = [config_path(experiment.home, experiment.name), verdicts]
    if experiment.cfg.temporal.enabled is not False:
        paths += sorted(verdicts.parent.glob(f"{CLEANED}.*.duckdb"))
    found = [path.stat() for path in paths if path.exists()]
    return tables_stamp(experiment), *((file.st_ino, file.st_mtime_ns) for file in found)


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
    later = [slot for slot, _ in experiment.built(CLEANED) if slot.partition >= since]
    if not later:
        return model
    rows = stack([slot.load().rows for slot in reversed(later)])
    times = np.asarray(row_times(rows, cfg))
    asked = np.empty(0) if scored is None else np.asarray(row_times(scored, cfg))
    first = np.fmin.reduce(asked, initial=np.inf)
    rows = rows[(times > last) & (times < first)]
    return model.with_history(rows) if len(rows) else model
