"""Settle from the bag what the final fits need: members, rounds, weights and decision rules."""

import time

import numpy as np
from autogluon.core.metrics import get_metric
from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection

from ml4_assets.config import Ml4Config
from ml4_assets.ingest.columns import Floats
from ml4_assets.model.metrics import METRICS, metric_name
from ml4_assets.model.settings import Settings, Standing
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.training.bag import Trial, run_bag
from ml4_assets.training.calibration import fit_decision

_BLEND_STEPS = 12
_BLEND_ROWS = 50_000
_RANKING = {"roc_auc": "roc_auc", "pr_auc": "average_precision"}


def tune(data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config) -> Settings:
    """Cross-validate rows that have passed the GLOBAL chain."""
    training, metric = cfg.training, METRICS[metric_name(cfg)]
    # The rest of the limit is for the final fits, on the training rows and on all rows.
    share = training.num_bag_folds / (training.num_bag_folds + 3.5 * training.num_refits)
    deadline = training.time_limit and time.monotonic() + training.time_limit * share
    bag = run_bag(data, recipe, cfg, deadline)
    judged = data.having(data.columns.only([])).take(np.concatenate(bag.validated))
    predictions = [np.vstack(trial.predictions) for trial in bag.trials]
    weights = _blend(predictions, judged, cfg)
    blended = np.tensordot(weights, predictions, axes=1)
    decision = fit_decision(blended, judged, cfg)
    return Settings(
        standings=tuple(
            Standing(
                name=trial.entrant.name,
                weight=float(weight),
                score=metric.score(judged.y, predicted, judged.weights, decision),
                rounds=_rounds(trial, len(data)),
                seconds=trial.seconds,
            )
            for trial, weight, predicted in zip(bag.trials, weights, predictions, strict=True)
        ),
        score=metric.score(judged.y, decision.calibrate(blended), judged.weights, decision),
        decision=decision,
        n_rows=len(data),
        n_folds=len(bag.validated),
        degradations=tuple(dict.fromkeys(bag.degradations)),
        cut_short=tuple(dict.fromkeys(bag.cut_short)),
    )


def _rounds(trial: Trial, n_rows: int) -> int | None:
    """Average over folds: under a shift, one forward fold can stop after very few rounds."""
    scaled = [Settings.scale_rounds(rounds, rows, n_rows) for rounds, rows in trial.rounds]
    return round(np.mean(scaled)) if scaled else None


def _blend(predictions: list[Floats], judged: Dataset, cfg: Ml4Config) -> Floats:
    """Weigh the members with AutoGluon's greedy ensemble selection."""
    rows, y, name = judged.isolation.sample(_BLEND_ROWS), judged.y, metric_name(cfg)
    problem = {0: "regression", 2: "binary"}.get(y.n_classes, "multiclass")
    # A metric on labels is served by good probabilities and a threshold, which comes later.
    ranks = name in _RANKING and problem == "binary" and np.ptp(y.values[rows]) > 0
    metric = _RANKING[name] if ranks else "log_loss" if y.n_classes else name
    unit = 1 if y.n_classes else y.values.std() or 1
    columns = slice(None) if problem == "multiclass" else -1
    selection = EnsembleSelection(_BLEND_STEPS, problem, get_metric(metric, problem)).fit(
        [predicted[rows][:, columns] / unit for predicted in predictions],
        y.values[rows].astype(int) if y.n_classes else y.values[rows] / unit,
        sample_weight=None if judged.weights is None else judged.weights[rows],
    )
    return np.asarray(selection.weights_, dtype=np.float64)
