"""A stored model, made ready to score rows that come after all those in the store."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from ml4_assets.model import Model
from ml4_assets.model.files import restore
from ml4_assets.operations.champion import chosen_model, reading_config
from ml4_assets.operations.experiment import CHAMPION, CLEANED, Experiment
from ml4_assets.operations.home import config_path
from ml4_assets.operations.scoring.tables import tables_stamp, with_newest_tables
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.frames import stack


class Current(NamedTuple):
    model: Model
    artifact: Artifact
    window: str


def current_model(experiment: Experiment, key: str | None = None) -> Current:
    """Load the champion, or the model that ``key`` names, with the newest history and tables."""
    artifact, window = chosen_model(experiment, key)
    model = restore(artifact.files)
    model = replace(model, config=reading_config(model, experiment))
    model = with_stored_history(model, experiment, window)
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


def with_stored_history(model: Model, experiment: Experiment, window: str) -> Model:
    """Add the rows that passed their checks after the model's window. Repeats count once."""
    if not model.reads_history:
        return model
    own = experiment.feeding(window)[:-1]  # the last may run past the window's end
    later = [slot for slot, _ in experiment.built(CLEANED) if slot.partition not in own]
    if not later:
        return model
    return model.with_history(stack([slot.load().rows for slot in reversed(later)]))
