"""AutoGluon's PyTorch network."""

import os
import pickle
from importlib.util import find_spec
from threading import Lock
from typing import Any

from autogluon.tabular import models

from ml4_assets.errors import InputError, install_extra
from ml4_assets.model.network import Network
from ml4_assets.model.scorers import Scorer
from ml4_assets.training.families.adapter import AsGiven, AutoGluonFamily
from ml4_assets.training.family import FitTask, Fitted

# It seeds, and draws from, generators that the whole process shares.
_ONE_AT_A_TIME = Lock()


class NN(AsGiven, models.TabularNeuralNetTorchModel):  # type: ignore[misc]
    """Keeps its own preprocessing, which is where it learns embeddings."""

    takes_categories = True

    @staticmethod
    def create_contexts(path_context: str) -> str:
        return os.curdir  # AutoGluon makes this folder if it is missing, and writes nothing in it


class NetworkFamily(AutoGluonFamily):
    stops_early = True
    monotone = False
    model_class = NN
    rounds_key = "num_epochs"

    def __init__(self) -> None:
        if find_spec("torch") is None:
            raise InputError(f"The NN family needs PyTorch: {install_extra('nn')}.")

    def fit(self, task: FitTask) -> Fitted:
        with _ONE_AT_A_TIME:
            return super().fit(task)

    def scorer(self, model: Any, task: FitTask) -> Scorer:
        model.reduce_memory_size(remove_fit=True, requires_save=True)
        return Network(pickle.dumps(model), task.train.codes)
