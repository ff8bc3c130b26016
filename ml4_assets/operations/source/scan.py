"""Keeps a copy of each part of the source in the store: a file, or a window of a table.

A part is read again whenever its stamp changes, but assets depend only on the hash of each
partition's rows: so a correction reaches the partitions it changed, and no others.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ml4_assets.columns import Strings
from ml4_assets.columns.values import to_times
from ml4_assets.errors import InputError
from ml4_assets.operations.building.build_keys import settings
from ml4_assets.operations.experiment import RAW, Experiment
from ml4_assets.operations.pruning import retire_old_partitions
from ml4_assets.operations.source.copies import Copy, ReadRows, is_current, read_source, write_copy
from ml4_assets.operations.source.labels import label_source, read_label_part
from ml4_assets.operations.source.polling import poll, polled_version
from ml4_assets.operations.source.questions import rows_source
from ml4_assets.operations.source.scanned import LATEST_ROWS, note_latest
from ml4_assets.operations.source.tables import TABLE_COPIES, copy_tables, table_source
from ml4_assets.operations.windows import Windows
from ml4_assets.sources.files import Files
from ml4_assets.sources.source import Cut, Source, UnsettledError
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.catalogue import describe_labels
from ml4_assets.store.disk import locked
from ml4_assets.store.manifest import digest


def scan(experiment: Experiment, settle_seconds: float | None = None) -> None:
    """Bring the copies up to date. The daemon gives ``settle_seconds``, and so waits for quiet."""
    source, labels, cfg = rows_source(experiment), label_source(experiment), experiment.cfg
    tables = [table_source(experiment, name) for name in cfg.related.tables]
    sources, folder = [*tables, *filter(None, [labels])], experiment.copies
    sources += [] if cfg.question.is_asked else [source]
    written = [each.changed_at() for each in sources]
    if settle_seconds and max(at or 0 for at in written) > time.time() - settle_seconds:
        raise UnsettledError("The source changed a moment ago. Waiting for it to settle.")
    with locked(folder / "lock"):
        copy = partial(_copy, experiment, source, labels)
        if None in written:
            stamp = digest([each.stamp() for each in sources])
            poll(folder / "source.json", stamp, settle_seconds, copy, _held(experiment))
        else:
            copy()
        if cfg.score.is_set:
            with suppress(InputError):  # it is for `predictions` to fail, and not for training
                polled_version(experiment, cfg.score, settle_seconds)
        retire_old_partitions(experiment)
        dated = cfg.split.time_column if cfg.is_dated else None
        delay = cfg.split.label_delay
        describe_labels(experiment.folder, cfg.data.id_column, cfg.target, dated, delay)


def _copy(experiment: Experiment, source: Source, labels: Source | None) -> str:
    folder, windows, cfg = experiment.copies, experiment.data_windows, experiment.cfg
    copy_tables(experiment, cfg.related.tables)
    # With neither partitions nor ids the source is one table, exactly as `read_table` gives it.
    parts = source.parts(_cut(experiment), apart=bool(windows or cfg.data.id_column))
    copies = _mirror(experiment, parts, read_source, folder, windows)
    label_parts = labels.parts(None, apart=True) if labels else []
    label_copies = _mirror(experiment, label_parts, read_label_part, folder / "labels", None)
    if cfg.data.id_column:
        note_latest(folder / LATEST_ROWS, copies, label_copies, cfg)
    else:
        (folder / LATEST_ROWS).unlink(missing_ok=True)
    if windows and cfg.related.tables:
        from ml4_assets.operations.source.table_versions import note_versions

        note_versions(experiment, windows, copies)
    return _held(experiment)


def _reading(experiment: Experiment) -> str:
    """Return the version of the settings that rows are read with."""
    return digest([settings(experiment.cfg, RAW), str(experiment.data_windows)])


def _held(experiment: Experiment) -> str:
    """Return a version that changes if a copy is lost, or would now be made otherwise."""
    folders = experiment.copies, experiment.folder / TABLE_COPIES
    copies = sorted(str(path) for folder in folders for path in folder.rglob("*.duckdb"))
    asking = experiment.cfg.model_dump(mode="json", include={"related", "question"})
    return digest([_reading(experiment), copies, asking])


def _mirror(
    experiment: Experiment,
    sources: Sequence[Source],
    read: Callable[[Experiment, Source], ReadRows],
    folder: Path,
    windows: Windows | None,
) -> list[Copy]:
    """Make a folder hold a current copy of each source and nothing else."""
    reading = _reading(experiment)
    wanted = {folder / f"{digest(source.name)[:32]}.duckdb": source for source in sources}
    for path, source in wanted.items():
        inputs = {"files": source.stamp(), "reading": reading}
        if is_current(path, inputs):
            continue
        found = read(experiment, source)
        if source.stamp() != inputs["files"]:
            raise UnsettledError(
                f"{source.name} changed while it was read. Try again once it is whole."
            )
        partitions = _partition_of_each_row(experiment, source, found.rows, windows)
        write_copy(path, source.name, inputs, found, partitions)
    for path in set(folder.glob("*.duckdb")) - set(wanted):
        path.unlink()
    return [Copy.at(path) for path in wanted]


def _cut(experiment: Experiment) -> Cut | None:
    windows, column = experiment.data_windows, experiment.cfg.split.time_column
    if not (windows and column):
        return None

    def window(day: date) -> tuple[date, date]:
        key = windows.key(day)
        return windows.start(key).date(), windows.end(key).date()

    return Cut(column, window)


def _partition_of_each_row(
    experiment: Experiment, source: Source, frame: pd.DataFrame, windows: Windows | None
) -> Strings:
    cfg = experiment.cfg
    if windows is None or not len(frame):
        return np.full(len(frame), WHOLE, dtype=object)
    name = cfg.split.time_column or ""
    times = to_times(frame[name].array, cfg.data.date_formats.get(name)) if name in frame else None
    # A database has a part for the rows that have no time.
    if times is None or (isinstance(source, Files) and np.isnan(times).all()):
        raise InputError(
            f"{source.name} has no readable times in column {name!r}, so its rows belong to no "
            "partition. Mend the file, or move it out of the source."
        )
    return windows.holding(times)
