"""The pipeline without Dagster or files."""

import logging
import warnings
from datetime import datetime

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.errors import CheckFailedError, Ml4Warning
from ml4_assets.evaluation.checks import schema_contract, target_leak
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model import Model
from ml4_assets.pipeline.cleaning import clean_frame
from ml4_assets.pipeline.run import Run
from ml4_assets.pipeline.stages import PREDICTOR, STAGES
from ml4_assets.planning.roles import resolve

logger = logging.getLogger(__name__)


def fit(frame: pd.DataFrame, cfg: Ml4Config, *, as_of: datetime | None = None) -> Model:
    """Plan, check, train and measure, and return the model fitted on every labelled row.

    A failed blocking check raises `CheckFailedError`; any other finding is an `Ml4Warning`.
    Rows whose labels are not final at ``as_of``, by default now, are not learned from.
    """
    cfg = resolve(frame, cfg)
    _heed(schema_contract(frame, cfg), blocking=True)
    run = Run(cfg, clean_frame(frame, cfg), as_of)
    _heed(target_leak(run.data, cfg), blocking=True)
    for stage in STAGES:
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
    return model


def _heed(verdict: Verdict, blocking: bool) -> None:
    if blocking and verdict.failed:
        raise CheckFailedError(f"{verdict.name} failed. {verdict.message}")
    if verdict.warning or verdict.failed:
        warnings.warn(f"{verdict.name}: {verdict.message}", Ml4Warning, stacklevel=3)
