"""What each stage computes, and how each check judges it."""

from dataclasses import replace

import pandas as pd

from ml4_assets.archive import pack
from ml4_assets.evaluation import checks
from ml4_assets.evaluation.measures import Measures, measure
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model import Model
from ml4_assets.model.files import restore
from ml4_assets.model.metrics import metric_name
from ml4_assets.pipeline.run import Run
from ml4_assets.planning.labelled import row_times
from ml4_assets.planning.mining import Mined
from ml4_assets.planning.planner import mine_pairs, plan_recipe
from ml4_assets.planning.selection import Selection, select
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.splits.holdout import Holdout, hold_out


def holdout_split(run: Run) -> Holdout:
    metric_name(run.cfg)  # refuses a metric that does not suit the target, before any work
    return hold_out(run.data.isolation, run.cfg.split.holdout_fraction, run.data.left_out)


def selection_survivors(run: Run) -> Selection:
    return select(run.train, run.cfg)


def tgi_pairs(run: Run) -> Mined:
    return mine_pairs(run.train, run.cfg, run.results["selection_survivors"])


def recipe(run: Run) -> FeatureRecipe:
    results = run.results
    return plan_recipe(run.train, run.cfg, results["selection_survivors"], results["tgi_pairs"])


def evaluation_model(run: Run) -> Model:
    from ml4_assets.training.train import train

    model = train(run.train, run.results["recipe"], run.cfg)
    times = run.data.isolation.times
    if times is None or not model.reads_history:
        return model
    cut = times[run.results["holdout_split"].fold.valid].min()
    return _knowing(model, run.frame[row_times(run.frame, run.cfg) < cut])


def measures(run: Run) -> Measures:
    model, holdout = run.results["evaluation_model"], run.results["holdout_split"]
    return measure(model, run.data, holdout, run.results["selection_survivors"])


def predictor(run: Run) -> Model:
    from ml4_assets.training.train import train

    settings = run.results["evaluation_model"].settings
    model = train(run.data, run.results["recipe"], run.cfg, settings)
    return replace(_knowing(model, run.frame), measures=run.results["measures"])


def _knowing(model: Model, frame: pd.DataFrame) -> Model:
    """Rows whose labels are not final are not learned from, but are still an entity's past."""
    if not model.reads_history:
        return model
    return model.with_history(frame.drop(columns=model.config.target))


def split_isolation(run: Run, holdout: Holdout) -> Verdict:
    return checks.split_isolation(run.data, holdout, run.cfg)


def split_duplicates(run: Run, holdout: Holdout) -> Verdict:
    return checks.split_duplicates(run.data, holdout, run.cfg)


def label_maturity(run: Run, _: Holdout) -> Verdict:
    return checks.label_maturity(run.frame, run.data, run.cfg, run.as_of)


def locus_legality(_: Run, planned: FeatureRecipe) -> Verdict:
    return checks.locus_legality(planned.to_json())


def label_blindness(run: Run, planned: FeatureRecipe) -> Verdict:
    return checks.label_blindness(run.train, planned, run.cfg)


def beats_baseline(_: Run, document: Measures) -> Verdict:
    return checks.beats_baseline(document)


def no_degradation(_: Run, document: Measures) -> Verdict:
    return checks.no_degradation(document)


def prune_cost(run: Run, document: Measures) -> Verdict:
    return checks.prune_cost(document, run.cfg)


def replay(run: Run, model: Model) -> Verdict:
    return checks.replay(model, restore(pack(model)), run.data)
