"""Versions the related tables window by window, so that a new event leaves earlier windows alone.

A row of a table counts from the window in which a feature could first read it: an event from when
it was known, and a row with no time from when an event or one of the rows first points to it.
"""

from collections import defaultdict
from contextlib import suppress

import numpy as np
import pandas as pd

from ml4_assets.columns import Floats
from ml4_assets.columns.values import to_levels
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.copies import Copy, is_current, rows_version
from ml4_assets.operations.source.tables import TABLE_VERSIONS, copied_tables, copy_versions
from ml4_assets.operations.windows import Windows
from ml4_assets.planning.related.schema import Schema
from ml4_assets.steps.related.database import Database, Link, gathered
from ml4_assets.store.artifact import Artifact, read_columns
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.frames import PARTITION_COLUMN
from ml4_assets.store.manifest import digest


def note_versions(experiment: Experiment, windows: Windows, copies: list[Copy]) -> None:
    """Bring the note up to date with the copies of the tables and of the rows."""
    cfg, path, hashes = experiment.cfg, experiment.folder / TABLE_VERSIONS, {}
    settings = cfg.model_dump(mode="json", include={"related", "data", "split"})
    inputs = {
        "tables": digest(copy_versions(experiment, cfg.related.tables)),
        "rest": digest([rows_version(copies), settings, str(windows)]),
    }
    if not is_current(path, inputs):
        with suppress(InputError):  # the table's own check will say what is wrong with it
            hashes = _hashes(experiment, windows, copies)
        Artifact.of(pd.DataFrame(), {}, place=WHOLE, inputs=inputs, facts=hashes).write(path, WHOLE)


def _hashes(
    experiment: Experiment, windows: Windows, copies: list[Copy]
) -> dict[str, dict[str, int]]:
    schema = Schema(experiment.cfg, Database(copied_tables(experiment)))
    first = np.datetime64(windows.first, "us").astype(float)
    last = np.datetime64("2200-01-01", "us").astype(float)
    hashes: dict[str, dict[str, int]] = defaultdict(dict)
    for name, since in _first_read(schema, copies).items():
        read, unused = np.flatnonzero(since < last), schema.cfg.related.tables[name].drop_columns
        rows = schema.database.frame(name).drop(columns=unused, errors="ignore").take(read)
        rows = rows.astype(dict.fromkeys(rows.select_dtypes(object), str))  # a list has no hash
        cells = pd.util.hash_pandas_object(rows.sort_index(axis=1), index=False)
        keys = windows.holding(since[read].clip(first).astype("datetime64[us]"))
        for key, total in cells.groupby(keys).sum().items():
            hashes[str(key)][name] = int(total)
    return hashes


def _first_read(schema: Schema, copies: list[Copy]) -> dict[str, Floats]:
    """Return, in microseconds, when each row of each table could first be read."""
    database, related = schema.database, schema.cfg.related
    tables = {name: schema.timing(name) for name in related.tables}
    since = {
        name: database.known(table)
        if table.is_timed
        else np.full(len(database.frame(name)), np.inf)
        for name, table in tables.items()
    }

    def pointed_to(parent: str, rows: np.ndarray, times: Floats) -> None:
        if not tables[parent].is_timed:
            np.fmin.at(since[parent], rows[rows >= 0], times[rows >= 0])

    for copy in copies:
        own = read_columns(copy.path, list(related.links))
        starts = pd.to_datetime(own[PARTITION_COLUMN]).to_numpy("datetime64[us]")
        times = np.where(np.isnat(starts), np.inf, starts.astype(float))
        for column, parent in related.links.items():
            if column in own:
                keys = to_levels(own[column].array)
                pointed_to(parent, database.keys(tables[parent]).rows(keys), times)
    # No path is longer than there are tables.
    for name in [*tables] * len(tables):
        for column, parent in related.tables[name].links.items():
            rows = database.parents(tables[name], Link(column, tables[parent]))
            pointed_to(parent, rows, since[name])
            if related.tables[name].static and not tables[name].is_timed:
                since[name] = np.fmin(since[name], gathered(since[parent], rows))
    return since
