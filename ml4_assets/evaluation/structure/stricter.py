"""What the model would score under the split that the rows' structure calls for."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ml4_assets.evaluation.metrics import Scored
from ml4_assets.evaluation.structure.probe import probe
from ml4_assets.evaluation.structure.suspects import Suspect, entity_suspects, time_suspects
from ml4_assets.model import Model
from ml4_assets.model.metrics import METRICS
from ml4_assets.planning.dataset import Dataset

MIN_ROWS = 100
# How much the loss must rise, for a probe and then for the model, to be worth a user's attention.
_PROBE_RISE, _RISE = 0.06, 0.15
_AUC_FALL = 0.05
_SETTINGS = {
    "new_entities": "split.group_column",
    "distinct_rows": "split.group_column",
    "later_rows": "split.time_column",
}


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
        found |= _first(entity_suspects(data), model, data, holdout)
    if policy in ("random", "grouped"):
        found |= _first(time_suspects(data, cfg), model, data, holdout)
    return found


def _first(
    suspects: Iterable[Suspect], model: Model, data: Dataset, holdout: Scored
) -> dict[str, Any]:
    for suspect in suspects:
        if (probed := probe(data, suspect, model.config, _PROBE_RISE)) is None:
            continue
        # A time limit has no room for another fit, so there the probe's own figure stands.
        scored = probed if model.config.training.time_limit else _refitted(model, data, suspect)
        if scored and _is_worse(scored, holdout):
            figures = {
                "column": suspect.column,
                "setting": _SETTINGS[suspect.kind],
                "model": "probe" if scored is probed else "refit",
                "n_rows": len(scored.data),
                **scored.metrics(),
                "intervals": scored.intervals(),
            }
            return {suspect.kind: figures}
    return {}


def _refitted(model: Model, data: Dataset, suspect: Suspect) -> Scored | None:
    """Fit the same recipe and settings as blindly as before, but judge them on the stricter cut."""
    from ml4_assets.training.train import train

    fold = suspect.isolation.carve(model.config.split.holdout_fraction)
    if fold is None:
        return None
    refit = train(data.take(fold.train), model.recipe, model.config, model.settings)
    judged = replace(data, isolation=suspect.isolation).take(fold.valid)
    return Scored(judged, refit.predict_columns(judged.columns), refit.decision)


def _is_worse(scored: Scored, holdout: Scored) -> bool:
    def rises(metric: str) -> bool:
        return scored.value(METRICS[metric]) > (1 + _RISE) * holdout.value(METRICS[metric])

    if not scored.data.y.n_classes:
        return rises("rmse")
    # A modest model's log loss is near a coin's, so a loss of all its skill shows only in AUC.
    now, then = scored.value(METRICS["roc_auc"]), holdout.value(METRICS["roc_auc"])
    return then - now > _AUC_FALL or (rises("log_loss") and 1 - now > (1 + _RISE) * (1 - then))
