"""What shuffling each raw column costs, on rows that the model never saw."""

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.model import Model
from ml4_assets.model.metrics import METRICS
from ml4_assets.planning.dataset import Dataset

# Rows scored in all, over every column. Each column still gets the least number.
_BUDGET = 8_000
_LEAST_ROWS = 200


def permutation_importance(model: Model, held_out: Dataset) -> dict[str, float]:
    """Return the rise in log loss or RMSE, largest first."""
    names = model.input_names
    data = held_out.sample(max(_LEAST_ROWS, _BUDGET // (len(names) + 1)))
    rows, loss = np.arange(len(data)), METRICS["log_loss" if data.y.n_classes else "rmse"]
    shuffled = np.random.default_rng(model.config.training.seed).permutation(rows)
    # Copies of the rows share one call, unless they would see each other as history.
    variants, width = [None, *names], 1 if model.reads_history else 50
    losses = []
    for start in range(0, len(variants), width):
        chunk = variants[start : start + width]
        stacked = {
            name: data.columns[name][
                np.concatenate([shuffled if v == name else rows for v in chunk])
            ]
            for name in names
        }
        for scores in np.split(model.predict_columns(Columns(stacked)), len(chunk)):
            losses.append(loss.score(data.y, scores, data.weights, model.decision))
    rises = {name: value - losses[0] for name, value in zip(names, losses[1:], strict=True)}
    return dict(sorted(rises.items(), key=lambda item: -item[1]))
