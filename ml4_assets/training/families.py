"""AutoGluon's model families, each with the mixin and a way to export what it trained."""

import os
import pickle
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from autogluon.tabular import models

from ml4_assets.config.training import Family
from ml4_assets.errors import InputError, install_extra
from ml4_assets.model.boosters import CatBoost, XGBoost
from ml4_assets.model.forest import Forest
from ml4_assets.model.member import OUTLYING_TAIL
from ml4_assets.model.neighbours import Neighbours
from ml4_assets.model.network import Network
from ml4_assets.model.scorers import Linear, Scorer
from ml4_assets.steps.base import TrainingRows
from ml4_assets.training.fold import FoldRows
from ml4_assets.training.gbm import GBM
from ml4_assets.training.mixin import FoldLocalMixin
from ml4_assets.training.roster import Entrant


class CAT(FoldLocalMixin, models.CatBoostModel):  # type: ignore[misc]
    rounds_key = "iterations"
    takes_categories = True

    def scorer(self, rows: TrainingRows) -> Scorer:
        in_logs = self.model.get_all_params()["loss_function"].startswith(("Poisson", "Tweedie"))
        with TemporaryDirectory() as folder:
            self.model.save_model(path := Path(folder) / "model.cbm")
            return CatBoost(path.read_bytes(), self.problem_type != "regression", in_logs)


class XGB(FoldLocalMixin, models.XGBoostModel):  # type: ignore[misc]
    rounds_key = "n_estimators"

    @classmethod
    def _monotone(cls, signs: list[int]) -> dict[str, Any]:
        return {"monotone_constraints": tuple(signs)}

    def scorer(self, rows: TrainingRows) -> Scorer:
        best = self.model.get_booster()[: self.params_trained.get("n_estimators")]
        in_logs = self.model.objective in ("count:poisson", "reg:gamma", "reg:tweedie")
        return XGBoost(bytes(best.save_raw()), in_logs)


class _ForestMixin(FoldLocalMixin):
    clipped_tail = 0

    @classmethod
    def _monotone(cls, signs: list[int]) -> dict[str, Any]:
        return {"monotonic_cst": signs}

    def scorer(self, rows: TrainingRows) -> Scorer:
        return Forest.of(self.model)


class RF(_ForestMixin, models.RFModel):  # type: ignore[misc]
    pass


class XT(_ForestMixin, models.XTModel):  # type: ignore[misc]
    pass


class LR(FoldLocalMixin, models.LinearModel):  # type: ignore[misc]
    clipped_tail = OUTLYING_TAIL

    @classmethod
    def _monotone(cls, signs: list[int]) -> dict[str, Any]:
        return {"ag.signs": signs}

    def _fit(self, X: Any, **arguments: Any) -> None:
        """Refit without any constrained column whose coefficient takes the wrong sign."""
        signs = np.array(self.params_aux.get("signs", [0] * X.shape[1]))
        while True:
            super()._fit(X=X, **arguments)
            wrong = X.columns[(np.atleast_2d(self.model.coef_) * signs < 0).any(axis=0)]
            if not X[wrong].to_numpy().any():
                self.model.coef_[..., X.columns.isin(wrong)] = 0
                return
            X = X.assign(**dict.fromkeys(wrong, np.float32(0)))

    def scorer(self, rows: TrainingRows) -> Scorer:
        return Linear(
            np.atleast_2d(self.model.coef_).astype(np.float64),
            np.atleast_1d(self.model.intercept_).astype(np.float64),
            logistic=self.problem_type != "regression",
        )


class KNN(FoldLocalMixin, models.KNNModel):  # type: ignore[misc]
    clipped_tail = OUTLYING_TAIL

    @classmethod
    def _settings(
        cls, entrant: Entrant, fold: FoldRows, features: tuple[str, ...], rows: TrainingRows
    ) -> dict[str, Any]:
        return {"n_neighbors": min(entrant.params.get("n_neighbors", 5), len(rows.y))}

    def scorer(self, rows: TrainingRows) -> Scorer:
        params = {k: v for k, v in self.model.get_params().items() if k != "n_jobs"}
        return Neighbours(rows.matrix, rows.y.values, params, self.problem_type != "regression")


class NN(FoldLocalMixin, models.TabularNeuralNetTorchModel):  # type: ignore[misc]
    """Keeps its own preprocessing, which is where it learns embeddings."""

    rounds_key = "num_epochs"
    takes_categories = True

    @staticmethod
    def create_contexts(path_context: str) -> str:
        return os.curdir  # AutoGluon makes this folder if it is missing, and writes nothing in it

    def scorer(self, rows: TrainingRows) -> Scorer:
        self.reduce_memory_size(remove_fit=True, requires_save=True)
        return Network(pickle.dumps(self), rows.codes)


_FAMILIES = {family.__name__: family for family in (GBM, CAT, XGB, RF, XT, LR, KNN, NN)}


def family_class(family: Family) -> type[FoldLocalMixin]:
    if family == "NN" and find_spec("torch") is None:
        raise InputError(f"The NN family needs PyTorch: {install_extra('nn')}.")
    return _FAMILIES[family]
