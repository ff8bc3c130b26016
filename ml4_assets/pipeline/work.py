"""What each stage computes."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ml4_assets.archive import pack
from ml4_assets.evaluation import checks, related
from ml4_assets.evaluation.measures import Measures, measure
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model import Model
from ml4_assets.model.files import restore as restore
from ml4_assets.model.metrics import metric_name
from ml4_assets.pipeline.asset import Stage
from ml4_assets.pipeline.run import Run
from ml4_assets.planning.labelled import row_times
from ml4_assets.planning.mining import Mined
from ml4_assets.planning.planner import mine_pairs, plan_recipe
from ml4_assets.planning.related.selection import select_related
from ml4_assets.planning.selection import Selection, select
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.splits.holdout import Holdout, hold_out
from ml4_assets.steps.history.temporal_lags import StaleHistoryWarning
from ml4_assets.steps.related.lookups import lookups_of


def holdout_split(run: Run) -> Holdout:
    metric_name(run.cfg)  # refuses a metric that does not suit the target, before any work
    return hold_out(run.data.isolation, run.cfg.split.holdout_fraction, run.data.left_out)


def selection_survivors(run: Run) -> Selection:
    if run.cfg.related.links:
        return select_related(run.train, run.cfg, run.database)
    return select(run.train, run.cfg)


def related_leak(run: Run, selection: Selection) -> Verdict:
    """Look for the label among the features of related tables, as among the rows' own columns."""
    data = run.described_by(selection.lookups)
    found = [name for name in selection.survivors if name not in run.cfg.input_columns()]
    verdict = checks.target_leak(data.having(data.columns.only(found)), run.cfg)
    remedy = verdict.message.replace("data.drop_columns (--drop)", "its table's drop_columns")
    return replace(verdict, message=remedy)


def future_blindness(run: Run, planned: FeatureRecipe) -> Verdict:
    return related.future_blindness(run.train, lookups_of(planned), run.database, run.cfg)


def tgi_pairs(run: Run, selection: Selection) -> Mined:
    return mine_pairs(run.train, run.cfg, selection)


def recipe(run: Run, selection: Selection, mined: Mined) -> FeatureRecipe:
    return plan_recipe(run.train, run.cfg, selection, mined)


def plan(run: Run, stages: Sequence[Stage[Any]]) -> dict[str, Any]:
    """Return what the stages after the split compute: each window makes a split of its own."""
    for stage in stages:
        run.results[stage.name] = stage.compute(run)
    return {stage.name: stage.of(run) for stage in stages[1:]}


def evaluation_model(run: Run, holdout: Holdout, planned: FeatureRecipe) -> Model:
    from ml4_assets.training.train import train

    model = train(run.train, planned, run.cfg, spent=time.monotonic() - run.started)
    times = run.data.isolation.times
    if times is None or not model.reads_history:
        return model
    cut = times[holdout.fold.valid].min()
    return _knowing(model, run.frame[row_times(run.frame, run.cfg) < cut])


def measures(run: Run, model: Model, holdout: Holdout, selection: Selection) -> Measures:
    # Importance scores samples of the holdout, which may begin late.
    with warnings.catch_warnings(action="ignore", category=StaleHistoryWarning):
        return measure(run.with_tables(model), run.data, holdout, selection)


def predictor(run: Run, planned: FeatureRecipe, evaluated: Model, measured: Measures) -> Model:
    from ml4_assets.training.train import train

    model = train(run.data, planned, run.cfg, evaluated.settings)
    model = replace(model, profiles=model.profiles | related.profiles(run.data, planned, run.cfg))
    return decided(run, _knowing(model, run.frame), measured)


def decided(run: Run, model: Model, measured: Measures | None = None) -> Model:
    """Give a fitted model the threshold and coverage that the run asks for, and its measures."""
    return replace(model, config=run.cfg, measures=measured or {}).with_decision()


def replay(run: Run, model: Model) -> Verdict:
    with warnings.catch_warnings(action="ignore", category=StaleHistoryWarning):
        loaded = run.with_tables(restore(pack(model)))
        return checks.replay(run.with_tables(model), loaded, run.data)


def _knowing(model: Model, frame: pd.DataFrame) -> Model:
    """Rows whose labels are not final are not learned from, but are still an entity's past."""
    if not model.reads_history:
        return model
    return model.with_history(frame.drop(columns=model.config.target))
