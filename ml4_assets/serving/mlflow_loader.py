"""What `mlflow.pyfunc.load_model` calls to open an exported folder."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ml4_assets.model import Model
from ml4_assets.serving.tables import load_with_tables


@dataclass(frozen=True)
class Pyfunc:
    model: Model

    def predict(
        self, frame: pd.DataFrame, params: Mapping[str, bool] | None = None
    ) -> pd.DataFrame:
        return self.model.score(frame, uncertainty=(params or {}).get("uncertainty", False))

    def get_raw_model(self) -> Model:
        return self.model


def _load_pyfunc(path: str) -> Pyfunc:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    return Pyfunc(load_with_tables(Path(path)))
