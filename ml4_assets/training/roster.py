"""The members that each family contributes, and their settings."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.config.presets import gbm_members
from ml4_assets.config.training import Family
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
    """Whether it also reads the twins of labelled categories, and those of mined ones."""
    rising_twins: bool = False
    """Whether a higher twin of a many-levelled category may only raise its prediction."""
    linear_start: bool = False
    """Whether its trees correct a linear model, which follows smooth trends better."""
    log_target: bool = False

    def suits(self, y: Target) -> bool:
        """A log target is for a quantity that is never negative and has a long upper tail."""
        return not self.log_target or bool(
            not y.n_classes and y.values.min() >= 0 and pd.Series(y.values).skew() > _LEAST_SKEW
        )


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
    return Entrant(name, family, params, **{"native_categories": False, **options})
