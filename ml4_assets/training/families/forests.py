"""Random and extremely randomised forests."""

from typing import Any

from autogluon.tabular import models

from ml4_assets.model.forest import Forest
from ml4_assets.model.scorers import Scorer
from ml4_assets.training.families.adapter import AsGiven, AutoGluonFamily
from ml4_assets.training.family import FitTask, Params

_FOREST = {"n_estimators": 150, "min_samples_leaf": 3, "max_leaf_nodes": 4_000, "max_features": 0.3}


class RF(AsGiven, models.RFModel):  # type: ignore[misc]
    pass


class XT(AsGiven, models.XTModel):  # type: ignore[misc]
    pass


class RandomForestFamily(AutoGluonFamily):
    members = ({**_FOREST, "max_features": "sqrt"},)
    scaled = True
    clipped_tail = 0
    model_class = RF

    def settings(self, task: FitTask) -> Params:
        return {**task.params, "n_jobs": task.threads}  # AutoGluon would take every core

    def constraints(self, signs: tuple[int, ...]) -> Params:
        return {"monotonic_cst": list(signs)}

    def scorer(self, model: Any, task: FitTask) -> Scorer:
        return Forest.of(model.model)


class ExtraTreesFamily(RandomForestFamily):
    members = (_FOREST,)
    model_class = XT
