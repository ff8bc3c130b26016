"""What the model would score under the split that the rows' structure calls for."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.config import Ml4Config
from ml4_assets.evaluation.metrics import Scored, perfect_scores
from ml4_assets.evaluation.paired import difference, row_by_row
from ml4_assets.evaluation.structure.undeclared import StricterSplit, entity_splits, time_splits
from ml4_assets.model import Model
from ml4_assets.model.decision import FLOOR, Decision
from ml4_assets.model.metrics import METRICS
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.instruments import Table, boost

MIN_ROWS = 100
# How much the loss must rise, for a probe and then for the model, to be worth a user's attention.
_PROBE_RISE, _RISE = 0.06, 0.15
_AUC_FALL = 0.05
_CELLS, _LEAST_ROWS, _MOST_ROWS = 60_000, 1_500, 5_000
_JUDGED_SHARE = 0.3
# Free to learn a few rows by heart, as the real model is.
_OVERFITTING = {"learning_rate": 0.3, "min_data_in_leaf": 3}
_ROUNDS = 20
_SMOOTHING = 2


def stricter_scores(model: Model, data: Dataset, holdout: Scored) -> dict[str, Any] | None:
    """Return the figures for new entities, distinct rows or later rows, where they are worse.

    ``model`` is the evaluation model. The result is ``None`` with too few rows to tell, and for a
    holdout that the user chose.
    """
    cfg, policy, found = model.config, data.isolation.policy, dict[str, Any]()
    if len(data) < MIN_ROWS or cfg.split.holdout_column:
        return None
    # Later rows of known entities are what a forward run is to predict.
    if policy == "random":
        found |= _first(entity_splits(data), model, data, holdout)
    if policy in ("random", "grouped"):
        found |= _first(time_splits(data, cfg), model, data, holdout)
    return found


def _first(
    splits: Iterable[StricterSplit], model: Model, data: Dataset, holdout: Scored
) -> dict[str, Any]:
    for split in splits:
        if (probed := _probe(data, split, model.config)) is None:
            continue
        # A time limit has no room for another fit, so there the probe's own figure stands.
        scored = probed if model.config.training.time_limit else _refitted(model, data, split)
        if scored and _is_worse(scored, holdout):
            figures = {
                "column": split.column,
                "setting": split.setting,
                "model": "probe" if scored is probed else "refit",
                "n_rows": len(scored.data),
                **scored.metrics(),
                "intervals": scored.intervals(),
            }
            return {split.kind: figures}
    return {}


def _refitted(model: Model, data: Dataset, split: StricterSplit) -> Scored | None:
    """Fit the same recipe and settings as blindly as before, but judge them on the stricter cut."""
    from ml4_assets.training.train import train

    fold = split.isolation.carve(model.config.split.holdout_fraction)
    if fold is None:
        return None
    refit = train(data.take(fold.train), model.recipe, model.config, model.settings)
    judged = replace(data, isolation=split.isolation).take(fold.valid)
    return Scored(judged, refit.predict_columns(judged.columns), refit.decision)


def _is_worse(scored: Scored, holdout: Scored) -> bool:
    rises = scored.value(scored.loss) > (1 + _RISE) * holdout.value(scored.loss)
    if not scored.data.y.n_classes:
        return rises
    # A modest model's log loss is near a coin's, so a loss of all its skill shows only in AUC.
    now, then = scored.value(METRICS["roc_auc"]), holdout.value(METRICS["roc_auc"])
    return then - now > _AUC_FALL or (rises and 1 - now > (1 + _RISE) * (1 - then))


def _probe(data: Dataset, split: StricterSplit, cfg: Ml4Config) -> Scored | None:
    """Return a quick model's output for new entities or later rows, if it is surely worse there.

    The same rows are predicted twice: without any of their kind to learn from, and with some
    of their kind. The second must have the smaller loss.
    """
    rows, groups = _sample(data, split), split.isolation.groups
    strict = split.isolation.take(rows).carve(_JUDGED_SHARE)
    if strict is None or len(strict.train) < len(strict.valid):
        return None
    data = data.take(rows)
    table, judged = Table(data.columns, list(data.columns)), data.take(strict.valid)

    def predict(train: Ints, valid: Ints) -> Floats:
        booster = boost(table, data.y, cfg, _ROUNDS, train, **_OVERFITTING)
        scores = booster.predict(table.matrix[valid]).reshape(len(valid), -1)
        scores = np.hstack([1 - scores, scores]) if data.y.n_classes == 2 else scores
        return np.asarray(np.maximum(scores, FLOOR) if data.y.n_classes else scores)

    apart = Scored(judged, predict(strict.train, strict.valid), Decision())
    mixed = Scored(judged, apart.scores.copy(), Decision())
    if split.kind == "new_entities" and groups is not None:
        mixed.scores[:] = _corrected(apart, groups[rows][strict.valid])
    else:
        spare = np.random.default_rng(cfg.training.seed).permutation(strict.train)
        for half in judged.isolation.bag(2):
            train = np.concatenate([spare[len(half.train) :], strict.valid[half.train]])
            mixed.scores[half.valid] = predict(train, strict.valid[half.valid])
    found = difference(row_by_row(mixed), apart, apart.loss)
    return apart if found.surely_better and found.gain > _PROBE_RISE * found.score else None


def _corrected(scored: Scored, groups: Ints) -> Floats:
    """Add the mean error of each entity's other rows, which trees are slow to learn from a key."""
    y, entity = scored.data.y, np.unique(groups, return_inverse=True)[1]
    errors, others = perfect_scores(y) - scored.scores, np.bincount(entity)[entity, np.newaxis] - 1
    sums = np.column_stack([np.bincount(entity, column)[entity] for column in errors.T])
    scores = scored.scores + (sums - errors) / (others + _SMOOTHING)
    return np.asarray(scores.clip(0.02, 0.98) if y.n_classes else scores)


def _sample(data: Dataset, split: StricterSplit) -> Ints:
    """Keep entities whole, as a sample of rows would leave few of them repeated."""
    width = len(data.columns) * len(data.y.slots())
    most = int(np.clip(_CELLS // width, _LEAST_ROWS, _MOST_ROWS))
    groups = split.isolation.groups
    if groups is None or len(data) <= most or len(np.unique(groups)) * 10 < most:
        return data.isolation.sample(most)
    lots = np.random.default_rng(0).random(groups.max() + 1)[groups]
    return np.sort(np.argsort(lots, kind="stable")[:most])
