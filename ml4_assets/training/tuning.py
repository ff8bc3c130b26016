"""Settle from the bag what the final fits need: members, rounds, weights and decision rules."""

import numpy as np

from ml4_assets.config import Ml4Config
from ml4_assets.model.metrics import METRICS, metric_name
from ml4_assets.model.settings import LeaderboardRow, Settings
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.training.bag import FoldResult, run_bag
from ml4_assets.training.blending import blend
from ml4_assets.training.calibration import fit_decision
from ml4_assets.training.schedule import Schedule, affordable
from ml4_assets.training.spread import spread_inputs

# Averaging cancels some of what each booster overfits, so in a blend each may run longer. Not for
# log loss, which punishes the confidence that comes with it.
_BLENDED_ROUNDS = 1.4


def tune(data: Dataset, recipe: FeatureRecipe, cfg: Ml4Config, spent: float = 0) -> Settings:
    """Cross-validate rows that have passed the GLOBAL chain."""
    metric, schedule = METRICS[metric_name(cfg)], Schedule.of(cfg, spent)
    bag = run_bag(data, recipe, cfg, schedule.bag if schedule else None)
    validated = np.concatenate(bag.validated)
    judged = data.having(data.columns.only([])).take(validated)
    predictions = [trial.predictions for trial in bag.trials]
    # In a forward run each booster stands for its own guess at what will last, and keeps its vote.
    crowded = cfg.training.portfolio == "extended" and data.isolation.times is None
    families = [trial.candidate.family_name for trial in bag.trials if crowded]
    weights = blend(predictions, judged, cfg, families)
    n_boosters = np.count_nonzero(weights * [t.candidate.family.stops_early for t in bag.trials])
    blended = np.tensordot(weights, predictions, axes=1)
    telling = data.columns.only([] if recipe.classes else spread_inputs(recipe))
    decision = fit_decision(blended, judged.having(telling.take(validated)), cfg)
    settings = Settings(
        standings=tuple(
            LeaderboardRow(
                name=trial.candidate.name,
                weight=float(weight),
                score=metric.score(judged.y, predicted, judged.weights, decision),
                rounds=final_rounds(trial.folds, len(data), cfg, blended=bool(n_boosters > 1)),
                seconds=sum(fold.seconds for fold in trial.folds),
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
    return affordable(settings, bag, cfg, schedule.final_fits) if schedule else settings


def final_rounds(
    folds: list[FoldResult], n_rows: int, cfg: Ml4Config, *, blended: bool
) -> int | None:
    """Average over folds: under a shift, one forward fold can stop after very few rounds."""
    stretch = _BLENDED_ROUNDS if blended and metric_name(cfg) != "log_loss" else 1
    scaled = [Settings.scale_rounds(f.rounds, f.n_rows, n_rows) for f in folds if f.rounds]
    return round(np.mean(scaled) * stretch) if scaled else None
