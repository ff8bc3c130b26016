"""Nearest neighbours."""

from typing import Any

from autogluon.tabular import models

from ml4_assets.model.neighbours import Neighbours
from ml4_assets.model.scorers import Scorer
from ml4_assets.training.families.adapter import AsGiven, AutoGluonFamily
from ml4_assets.training.family import FitTask, Params


class KNN(AsGiven, models.KNNModel):  # type: ignore[misc]
    pass


class NeighboursFamily(AutoGluonFamily):
    members = ({"n_neighbors": 25},)
    scaled = True
    monotone = False
    model_class = KNN

    def settings(self, task: FitTask) -> Params:
        asked = task.params.get("n_neighbors", 5)
        return {**task.params, "n_neighbors": min(asked, len(task.train.y))}

    def scorer(self, model: Any, task: FitTask) -> Scorer:
        rows = task.train
        params = {k: v for k, v in model.model.get_params().items() if k != "n_jobs"}
        return Neighbours(rows.matrix, rows.y.values, params, bool(rows.y.n_classes))
