"""The pipeline without Dagster or files."""

import logging
import warnings
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from ml4_assets.columns.frames import Frame, named
from ml4_assets.config import Ml4Config
from ml4_assets.errors import CheckFailedError, InputError, Ml4Warning, quoted
from ml4_assets.evaluation.checks import schema_contract, target_leak
from ml4_assets.evaluation.related import table_contract
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model import Model
from ml4_assets.model.own_labels import OwnLabels
from ml4_assets.pipeline.cleaning import clean_frame
from ml4_assets.pipeline.run import Run
from ml4_assets.pipeline.stages import PREDICTOR, stages_of
from ml4_assets.planning.related.question import Question, posed
from ml4_assets.planning.roles import resolve
from ml4_assets.steps.related.database import Database

logger = logging.getLogger(__name__)


def fit(
    frame: Frame | None,
    cfg: Ml4Config,
    *,
    tables: Mapping[str, Any] | None = None,
    as_of: datetime | None = None,
) -> Model:
    """Plan, check, train and measure, and return the model fitted on every labelled row.

    A failed blocking check raises `CheckFailedError`; any other finding is an `Ml4Warning`.
    Progress is logged at INFO on the logger `ml4_assets`.

    Parameters
    ----------
    frame : pandas or Polars frame, Arrow table, or None
        The rows, with their labels. ``None`` has the config's `question` make them.
    cfg : Ml4Config
        It must name the target. The roles that it leaves open are inferred.
    tables : mapping of str to frame, optional
        The tables of ``cfg.related.tables``.
    as_of : datetime, optional
        Rows whose labels are not final by then are not learned from. Default: now.

    Returns
    -------
    Model
        It reads ``tables`` until it is saved, or given others by `Model.with_tables`.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"size": range(60), "price": [n + n % 2 * 30 for n in range(60)]})
    >>> cfg = Ml4Config(data={"target_column": "price"}, training={"models": ["LR"]})
    >>> fit(rows, cfg).measures["holdout"]["n_rows"]
    12
    """
    cfg = posed(cfg)
    database = _checked(tables, cfg)
    if frame is None:
        frame = Question(cfg, database or Database({})).rows()
    frame = named(frame)
    dropped, cfg = cfg.data.drop_columns, resolve(frame, cfg)
    if identifiers := [name for name in cfg.data.drop_columns if name not in dropped]:
        logger.warning(
            "Left out, since each row has a code of its own: %s. To learn from such a column, "
            "give it a role under `data`. To say no more, list it in data.drop_columns.",
            quoted(identifiers),
        )
    _heed(schema_contract(frame, cfg), blocking=True)
    run = Run(cfg, clean_frame(frame, cfg), as_of, tables=database)
    _heed(target_leak(run.data, cfg), blocking=True)
    for stage in stages_of(cfg):
        logger.info("Building %s", stage.name)
        value = stage.compute(run)
        for check in stage.checks:
            assert check.judge
            _heed(check.judge(run, value), check.blocking)
        run.results[stage.name] = value
    model = PREDICTOR.of(run)
    if cut_short := model.settings.cut_short:
        message = f"training.time_limit ran out: {'; '.join(cut_short)}."
        warnings.warn(message, Ml4Warning, stacklevel=2)
    if classes := model.recipe.classes:
        model = replace(model, own_labels=OwnLabels.of(frame[cfg.target].array, classes))
    return model.with_tables(database) if database else model


def _checked(tables: Mapping[str, Any] | None, cfg: Ml4Config) -> Database | None:
    """Hold each related table to its contract."""
    if not cfg.related.tables:
        if tables is not None:
            raise InputError(
                "Tables are given, and the config describes none. Set related.tables and "
                "related.links."
            )
        return None
    if tables is None:
        raise InputError(
            f"The config names the tables {quoted(cfg.related.tables)}. "
            "Pass them by name, as in ml4.fit(rows, cfg, tables={...})."
        )
    database = Database(tables)
    for name in cfg.related.tables:
        _heed(table_contract(name, database, cfg), blocking=True)
    return database


def _heed(verdict: Verdict, blocking: bool) -> None:
    if blocking and verdict.failed:
        # A table that cannot be used is bad input, and no finding about a model.
        error = InputError if verdict.name == "table_contract" else CheckFailedError
        raise error(f"{verdict.name} failed. {verdict.message}")
    if verdict.warning or verdict.failed:
        warnings.warn(f"{verdict.name}: {verdict.message}", Ml4Warning, stacklevel=3)
