"""Reads an experiment's related tables: from their sources, their copies or their assets."""

from collections import UserDict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.copies import disposable, is_current
from ml4_assets.operations.source.opening import source_of
from ml4_assets.sources.opening import beside
from ml4_assets.sources.reader import read
from ml4_assets.sources.source import Source, version_of
from ml4_assets.store.artifact import Artifact, find_manifest
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.disk import locked
from ml4_assets.store.manifest import digest

TABLE_COPIES = ".tables"
TABLE_VERSIONS = f"{TABLE_COPIES}/versions.duckdb"
"""Its facts are, by window and table, a hash of the rows that count from then, in any order."""
_SPELLINGS = {"date_formats", "decimal_marks"}


class Tables(UserDict[str, Any]):
    """Frames by name. It holds the function that reads each, and calls it only if asked."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.data[name](name)


def table_location(experiment: Experiment, name: str) -> Location:
    """Return a table's own source, or else the place of that name beside the rows."""
    cfg = experiment.cfg
    if (table := cfg.related.tables.get(name)) and table.source:
        return table.source
    if not cfg.source.is_set:
        raise InputError(f"The table {name!r} has no source. Give it one, or set source.")
    # A question's source is the database or the folder itself.
    rows = cfg.source.model_copy(update={"table": name}) if cfg.question.is_asked else cfg.source
    return beside(rows, name, experiment.home)


def table_source(experiment: Experiment, name: str) -> Source:
    return source_of(experiment, table_location(experiment, name))


def read_table(
    experiment: Experiment, name: str, columns: Collection[str] | None = None
) -> pd.DataFrame:
    spelled = Ml4Config().updated(data=experiment.cfg.data.model_dump(include=_SPELLINGS))
    return read(table_source(experiment, name), spelled, columns).frame(keep_unreadable=True)


def copy_tables(experiment: Experiment, names: Iterable[str]) -> None:
    """Bring the store's copies of these tables up to date."""
    spellings = experiment.cfg.data.model_dump(include=_SPELLINGS)
    for name in names:
        path, location = _copy_path(experiment, name), table_location(experiment, name)
        inputs = {
            "source": version_of(table_source(experiment, name)),
            "reading": digest([location.model_dump(), spellings]),
        }
        with locked(path.with_suffix(".lock")):
            if not is_current(path, inputs):
                rows = read_table(experiment, name)
                Artifact.of(rows, {}, place=name, inputs=inputs).write(path, WHOLE)


def copy_versions(experiment: Experiment, names: Iterable[str]) -> dict[str, str]:
    """Return the content hash of each copy, or nothing for one that is missing or damaged."""
    found = {name: find_manifest(_copy_path(experiment, name)) for name in names}
    return {name: manifest.content_hash if manifest else "" for name, manifest in found.items()}


def copied_tables(experiment: Experiment) -> Tables:
    def load(name: str) -> pd.DataFrame:
        with disposable(path := _copy_path(experiment, name)):
            return Artifact.read(path).rows

    return Tables(dict.fromkeys(experiment.cfg.related.tables, load))


def stored_tables(experiment: Experiment) -> Tables:
    """Return the tables as their assets hold them, which is after their checks."""
    assets = experiment.tables
    return Tables(dict.fromkeys(assets, lambda name: experiment.file(assets[name]).load().rows))


def _copy_path(experiment: Experiment, name: str) -> Path:
    return experiment.folder / TABLE_COPIES / f"{digest(name)[:32]}.duckdb"
