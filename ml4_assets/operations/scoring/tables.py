"""Gives a stored model the related tables that it reads."""

from collections.abc import Hashable

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.model import Model
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.tables import Tables, read_table, stored_tables, table_source
from ml4_assets.planning.related.question import predicted_column
from ml4_assets.steps.related.database import Database


def with_stored_tables(model: Model, experiment: Experiment) -> Model:
    """Prepare to score rows that are in the store, beside the tables that are."""
    return model.with_tables(stored_tables(experiment)) if model.tables_needed else model


def with_newest_tables(model: Model, experiment: Experiment) -> Model:
    """Prepare to score rows that may be later than all in the store."""
    return model.with_tables(newest_tables(model, experiment)) if model.tables_needed else model


def newest_tables(model: Model, experiment: Experiment) -> Database:
    """Return the tables as their sources have them now, in only the columns that are needed."""
    cfg, needed = model.config, model.tables_needed

    def load(name: str) -> pd.DataFrame:
        return read_table(experiment, name, {*needed.get(name, ()), *_asked_of(cfg, name)})

    return Database(Tables(cfg.related.tables, load))


def tables_stamp(experiment: Experiment) -> Hashable:
    return tuple(table_source(experiment, name).stamp() for name in experiment.cfg.related.tables)


def _asked_of(cfg: Ml4Config, name: str) -> set[str]:
    """Return the columns of a table from which a question makes its rows."""
    if not cfg.question.is_asked:
        return set()
    table, (subject, column) = cfg.related.tables[name], predicted_column(cfg)
    named = [table.key, table.time_column, *table.links, column if subject == name else None]
    return set(filter(None, named))
