"""Scores a partition with a model that never saw it: the true forward performance."""

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.model import Model
from ml4_assets.pipeline.operations.products import Product


def score_partition(cleaned: pd.DataFrame, model: Model, model_key: str, cfg: Ml4Config) -> Product:
    scores = model.score(cleaned).assign(model=model_key)
    carried = [name for name in (cfg.data.id_column, cfg.split.time_column, cfg.target) if name]
    return Product(pd.concat([cleaned[carried], scores], axis=1), facts={"model": model_key})
