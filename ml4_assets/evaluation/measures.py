"""The measures document: how good the evaluation model is, and how it was made."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from ml4_assets.columns import Bools, Floats
from ml4_assets.evaluation.curves import confusion, curves, thresholds
from ml4_assets.evaluation.importance import effects, fewest_columns, permutation_importance
from ml4_assets.evaluation.metrics import Scored, naive
from ml4_assets.evaluation.paired import surely_beats
from ml4_assets.evaluation.structure.stricter import stricter_scores
from ml4_assets.evaluation.weak_segments import weak_segments
from ml4_assets.model import Model
from ml4_assets.model.metrics import metric_name, plain_decision
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.selection import NOISE_COLUMNS, NOISE_REPEATS, Selection
from ml4_assets.recipe import FeatureRecipe, Leakage
from ml4_assets.recipe.recipe import Probe
from ml4_assets.splits.holdout import Holdout
from ml4_assets.steps.target import Target

Measures = dict[str, Any]


def measure(model: Model, data: Dataset, holdout: Holdout, selection: Selection) -> Measures:
    """Measure a model that was fitted on the holdout's training side."""
    train, held = data.take(holdout.fold.train), data.take(holdout.fold.valid)
    cfg, recipe, decision = model.config, model.recipe, model.decision
    scores, bounds = model.predict_bounded(held.columns)
    scored, baseline = Scored(held, scores, decision), naive(train, held, plain_decision(cfg))
    return {
        "describes": "evaluation_model, which was fitted without the holdout",
        "problem_type": recipe.problem_type,
        "classes": list(recipe.classes),
        "eval_metric": metric_name(cfg),
        "recipe_fingerprint": recipe.fingerprint,
        "split": {"policy": holdout.policy, "n_train": len(train), "left_out": holdout.left_out},
        "holdout": {"n_rows": len(held), **scored.metrics()},
        "intervals": scored.intervals(),
        "baseline": baseline.metrics(),
        "surely_beats_baseline": surely_beats(scored, baseline),
        "near_perfect_columns": fewest_columns(model, scored),
        "stricter": stricter_scores(model, data, scored),
        "leaderboard": _leaderboard(model),
        "bag": {"n_folds": model.settings.n_folds, "cut_short": list(model.settings.cut_short)},
        "calibration": {
            "temperature": 1 / decision.sharpness,
            "threshold": decision.threshold,
            "holdout_error": scored.calibration_error(),
        }
        if recipe.classes
        else None,
        "conformal": {
            "coverage": cfg.training.coverage,
            "holdout_coverage": _coverage(held.y, bounds),
            "radius": decision.radius,
        },
        "curves": curves(scored, [f"class {label}" for label in recipe.classes]),
        "confusion": confusion(scored) if recipe.classes else None,
        "thresholds": thresholds(scored) if len(recipe.classes) == 2 else None,
        **_inputs(model, scored),
        "feature_engineering": _feature_engineering(recipe, selection),
        "degradations": _degradations(model),
    }


def _coverage(y: Target, bounds: Floats | Bools) -> float:
    """Return the share of labels inside their interval or set."""
    if y.n_classes:
        return float(bounds[np.arange(len(y)), y.values.astype(int)].mean())
    return float(np.mean((bounds[:, 0] <= y.values) & (y.values <= bounds[:, 1])))


def _inputs(model: Model, scored: Scored) -> Measures:
    """Say which inputs matter, how, and where the error is worst. No free text is quoted."""
    wanted = model.config.training.permutation_importance
    rises, clear = permutation_importance(model, scored.data) if wanted else ({}, [])
    private, exposure = model.config.data.domain_columns(), model.config.data.exposure_column
    rises = {name: rise for name, rise in rises.items() if name != exposure}
    clear = [name for name in clear if name != exposure]
    return {
        "importance": rises,
        "clear_importance": clear,
        "effects": effects(model, scored.data, [name for name in clear if name not in private]),
        "segments": weak_segments(
            scored, [name for name in rises or model.input_names if name not in private]
        ),
    }


def _degradations(model: Model) -> list[dict[str, Any]]:
    """List the ledger, marking what befell only a bag fold, which has fewer rows than the model."""
    own = {*model.chain.degradations(), *model.local_chain.degradations()}
    return [
        {**asdict(entry), "columns": list(entry.columns), "tuning_only": entry not in own}
        for entry in model.degradations()
    ]


def _leaderboard(model: Model) -> list[dict[str, Any]]:
    def line(name: str, score: float, **more: object) -> dict[str, Any]:
        return {"model": name, "optimistic_bag_score": None if math.isnan(score) else score, **more}

    settings = model.settings
    return [
        line("WeightedEnsemble", settings.score),
        *(
            line(s.name, s.score, weight=s.weight, rounds=s.rounds, fit_seconds=round(s.seconds, 2))
            for s in sorted(settings.standings, key=lambda standing: -standing.weight)
        ),
    ]


def _feature_engineering(recipe: FeatureRecipe, selection: Selection) -> dict[str, Any]:
    fitted = [s.kind for s in recipe.global_steps() if s.leakage is Leakage.UNSUPERVISED_FITTED]
    losses = selection.noise_losses
    return {
        "n_features": len(recipe.features()),
        "global_unsupervised_steps": sorted(set(fitted)),
        "dropped_features": list(recipe.dropped_features),
        "selection_probe": _probe(selection.probe),
        "dropped_engineered_features": list(recipe.dropped_engineered_features),
        "engineered_selection_probe": _probe(recipe.engineered_selection_probe),
        "noise_probe": None
        if losses is None
        else {"repeats": NOISE_REPEATS, "noise_columns": NOISE_COLUMNS, "losses": losses},
    }


def _probe(probe: Probe | None) -> dict[str, Any] | None:
    return None if probe is None else probe.model_dump()
