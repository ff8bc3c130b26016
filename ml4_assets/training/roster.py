"""The members that each family contributes, and their settings."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.config.presets import gbm_members
from ml4_assets.config.training import Family
from ml4_assets.errors import InputError
from ml4_assets.model.boosters import LOG_OBJECTIVES
from ml4_assets.steps.target import Target

_PATIENT = {"ag.early_stop": 30}
_BOOSTED = {
    **_PATIENT,
    "learning_rate": 0.07,
    "feature_fraction": 0.4,
    "max_bin": 127,
    "lambda_l2": 1,
}
_FOREST = {"n_estimators": 150, "min_samples_leaf": 3, "max_leaf_nodes": 4_000, "max_features": 0.3}

_MEMBERS: dict[Family, list[dict[str, Any]]] = {
    "GBM": gbm_members(_BOOSTED),
    "CAT": [{**_PATIENT, "learning_rate": 0.12, "border_count": 64, "max_ctr_complexity": 1}],
    "XGB": [{**_PATIENT, "colsample_bytree": 0.5, "max_bin": 64}],
    "RF": [{**_FOREST, "max_features": "sqrt"}],
    "XT": [_FOREST],
    "LR": [{"C": 0.03, "max_iter": 100}],
    "KNN": [{"n_neighbors": 25}],
    "NN": [{}],
}
_GBM_OPTIONS = ("native_categories", "twins", "rising_twins", "linear_start", "log_target")
_LEAST_SKEW = 1


@dataclass(frozen=True)
class Entrant:
    """A member before it is trained."""

    name: str
    family: Family
    params: dict[str, Any]
    """AutoGluon's hyperparameters. The other fields are the options that `GBM` has beyond them."""
    native_categories: bool = True
    """Whether it reads the category labels."""
    twins: bool = True
    """Whether it reads the twins (target and count encodings) that `view` deems spare."""
    rising_twins: bool = False
    """Whether a higher twin of a many-levelled category may only raise its prediction."""
    linear_start: bool = False
    """Whether its trees correct a linear model, which follows smooth trends better."""
    log_target: bool = False
    """Whether it learns the logarithm of the target, in which effects multiply."""

    def suits(self, y: Target) -> bool:
        """A log target is for a quantity that is never negative and has a long upper tail."""
        if not self.log_target:
            return True
        if y.n_classes or y.values.min() < 0:
            return False
        # pandas takes the skew of very small numbers for zero.
        return bool(pd.Series(y.values / (y.values.max() or 1)).skew() > _LEAST_SKEW)


def roster(cfg: Ml4Config) -> list[Entrant]:
    return [
        _entrant(f"{family}_{number}" if number > 1 else family, family, dict(params))
        for family in cfg.families
        for number, params in enumerate(
            cfg.training.hyperparameters.get(family) or _MEMBERS[family], start=1
        )
    ]


def _entrant(name: str, family: Family, params: dict[str, Any]) -> Entrant:
    if family != "GBM":
        return Entrant(name, family, params)
    options = {key: bool(params.pop(key)) for key in _GBM_OPTIONS if key in params}
    objective = params.get("objective")
    if objective in LOG_OBJECTIVES and (options.get("linear_start") or options.get("log_target")):
        raise InputError(
            f"{name} has the objective {objective!r}, which takes a logarithm of its own. "
            "Remove it, or linear_start and log_target, from training.hyperparameters."
        )
    return Entrant(name, family, params, **{"native_categories": False, **options})
