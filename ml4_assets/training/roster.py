"""The members that each family contributes, and their settings."""

from dataclasses import dataclass
from typing import Any

from ml4_assets.config import Ml4Config
from ml4_assets.config.training import Family

_PATIENT = {"ag.early_stop": 30}
_BOOSTED = {**_PATIENT, "learning_rate": 0.07, "max_bin": 127, "lambda_l2": 1}
_FOREST = {"n_estimators": 150, "min_samples_leaf": 3, "max_leaf_nodes": 4_000, "max_features": 0.3}

_MEMBERS: dict[Family, list[dict[str, Any]]] = {
    # Two views that blend well: the twins alone, and native categories under random splits.
    "GBM": [
        {**_BOOSTED, "feature_fraction": 0.4},
        {**_BOOSTED, "feature_fraction": 0.4, "extra_trees": True, "native_categories": True},
    ],
    "CAT": [{**_PATIENT, "learning_rate": 0.12, "border_count": 64, "max_ctr_complexity": 1}],
    "XGB": [{**_PATIENT, "colsample_bytree": 0.5, "max_bin": 64}],
    "RF": [{**_FOREST, "max_features": "sqrt"}],
    "XT": [_FOREST],
    "LR": [{"C": 0.03, "max_iter": 100}],
    "KNN": [{"n_neighbors": 25}],
    "NN": [{}],
}


@dataclass(frozen=True)
class Entrant:
    """A member before it is trained."""

    name: str
    family: Family
    params: dict[str, Any]


def roster(cfg: Ml4Config) -> list[Entrant]:
    return [
        Entrant(f"{family}_{number}" if number > 1 else family, family, dict(params))
        for family in cfg.families
        for number, params in enumerate(
            cfg.training.hyperparameters.get(family) or _MEMBERS[family], start=1
        )
    ]
