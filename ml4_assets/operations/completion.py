"""Decides once what a config leaves open, such as column roles, and keeps it in the YAML file."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from ml4_assets.columns import Times
from ml4_assets.columns.values import to_times
from ml4_assets.config import Ml4Config
from ml4_assets.config.editing import edited
from ml4_assets.config.root import Sections
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment, is_complete, read_config
from ml4_assets.operations.home import config_path
from ml4_assets.operations.source.labels import with_labels
from ml4_assets.operations.source.questions import asked, rows_source
from ml4_assets.operations.windows import Windows, now
from ml4_assets.sources.reader import read
from ml4_assets.store.disk import locked, write_text

EDITABLE = "# Edit freely: `ml4 run {name}` rebuilds what your changes make stale.\n"
_GENERATED = "# Written from your Dagster definitions, with what they leave open. Edit those.\n"
_DECISIVE = {"source", "data", "split", "temporal", "related", "question"}
"""An edit to these sections may contradict what was decided."""


def ready(home: Path, name: str, declared: Ml4Config | None = None) -> Experiment:
    """Return an experiment with nothing left open, deciding from its source what still is.

    ``declared`` is a config that is kept in code. It is written to the home, for `ml4` to find.
    """
    bare = Experiment(home, name, Ml4Config())
    last_declared = bare.folder / ".declared.yaml"
    with locked(bare.folder / ".config.lock"):
        is_new = declared is not None and not config_path(home, name).exists()
        cfg = saved = Ml4Config() if is_new else read_config(home, name)
        is_open = is_new or not bare.has_run
        if declared is not None:
            text = "" if is_new or not last_declared.exists() else last_declared.read_text("utf-8")
            edits = declared.changes_from(Ml4Config.from_yaml(text))
            is_open = is_open or bool(edits.keys() & _DECISIVE)
            cfg = declared if is_open else saved.updated(**edits)
        if is_open or not is_complete(cfg):
            cfg = completed(Experiment(home, name, cfg))
        save(config_path(home, name), cfg, saved, _GENERATED)
        if declared is not None and edits:
            write_text(last_declared, declared.to_yaml())
    return Experiment(home, name, cfg)


def save(path: Path, cfg: Ml4Config, saved: Ml4Config, header: str) -> Sections:
    """Write a new file whole, and in one that holds ``saved`` only what changes. Return that."""
    changes = cfg.changes_from(saved)
    if not path.exists():
        write_text(path, header.format(name=path.stem) + cfg.to_yaml())
    elif changes:
        before = path.read_text(encoding="utf-8-sig")
        after = edited(before, changes)
        write_text(path.with_name(f"{path.name}.bak"), before)
        write_text(path, after)
    return changes


def completed(experiment: Experiment, columns: set[str] | None = None) -> Ml4Config:
    """Fill in from the source what the config leaves undecided, about ``columns`` or about all."""
    from ml4_assets.planning.roles import resolve  # loading definitions decides nothing

    experiment = replace(experiment, cfg=(cfg := asked(experiment)))
    if not cfg.has_source:
        raise InputError(f"Name the data of {experiment.name} as source.path, url_env or asset.")
    reading = read(rows_source(experiment), cfg)
    frame = with_labels(reading.frame(keep_unreadable=True), experiment)
    cfg = resolve(frame, reading.freeze(cfg), columns)
    if not cfg.input_columns():
        raise InputError("No column is left to learn from. Drop fewer, or add some to the table.")
    if cadence := cfg.operations.partition:
        column = cfg.split.time_column
        if column not in cfg.data.date_columns:
            raise InputError(
                "Partitions need a column of dates. Name it as split.time_column (--time)."
            )
        times = to_times(frame[column].array, cfg.data.date_formats.get(column))
        times = times[times <= np.datetime64(now())]
        if not len(times):
            raise InputError(f"No row's {column!r} is in the past, so no partition has begun.")
        first = Windows(cadence, _beginning(times)).first
        cfg = cfg.updated(operations={"first_partition": cfg.operations.first_partition or first})
    return cfg


def _beginning(times: Times) -> date:
    """Return the first day, past a few rows that lie years before the rest, as on 1900-01-01."""
    days = np.sort(times.astype("datetime64[D]"))
    gaps = np.flatnonzero(np.diff(days[: len(days) // 20 + 2]) > np.timedelta64(2 * 366, "D"))
    first: date = days[gaps[-1] + 1 if len(gaps) else 0].item()
    return first
