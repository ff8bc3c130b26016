"""The small models that planning consults, and then discards."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns import Column, Columns, Floats, Levels, Matrix, factorize
from ml4_assets.config import Ml4Config
from ml4_assets.config.features import Ranker
from ml4_assets.planning.dataset import Dataset
from ml4_assets.steps.target import Target, problem_type

# Among more columns than these, a rough look at each is enough to find those that matter.
_MANY_COLUMNS = 500
_COARSE_BINS, _ROWS_A_TREE = 15, 4_000


class Table:
    """Columns as one matrix, with categories as codes and times as numbers."""

    def __init__(self, columns: Columns, names: Sequence[str]) -> None:
        self.names = list(names)
        self.categorical = [i for i, name in enumerate(names) if isinstance(columns[name], Levels)]
        numeric = Columns({name: as_numbers(columns[name]) for name in names}, columns.n_rows)
        self.matrix = numeric.matrix(names, numeric.origins(names))


def as_numbers(column: Column) -> Floats:
    if isinstance(column, Levels):
        return factorize(column).astype(np.float64)
    if column.dtype.kind == "M":
        return np.where(np.isnat(column), np.nan, column.astype(np.int64) / 86_400e6)
    return np.asarray(column)


def boost(
    table: Table, y: Target, cfg: Ml4Config, rounds: int, rows: Any = slice(None), **params: object
) -> Any:
    """Fit a quick LightGBM model of the labels less their origin. Classes weigh the same."""
    import lightgbm

    y = y.minus(y.origin)[rows]
    training = lightgbm.Dataset(
        table.matrix[rows], y.values, weight=_balanced(y), categorical_feature=table.categorical
    )
    settings = _settings(y, cfg) | params
    if len(table.names) > _MANY_COLUMNS:
        settings |= {"max_bin": _COARSE_BINS, "bin_construct_sample_cnt": _ROWS_A_TREE}
        settings |= {"bagging_fraction": min(1, _ROWS_A_TREE / len(y)), "bagging_freq": 1}
    return lightgbm.train(settings, training, rounds)


def held_out_errors(
    train: Matrix, y: Target, judged: Matrix, truth: Target, cfg: Ml4Config
) -> Floats:
    """Return the truth less a quick early-stopped model's prediction, as slots by judged rows.

    Columns are not subsampled, as that would reward a column for being there twice.
    """
    import lightgbm

    y, truth = y.minus(y.origin), truth.minus(y.origin)
    params = _settings(y, cfg) | {"num_leaves": 15, "max_bin": 31, "early_stopping_round": 8}
    stopping = [lightgbm.Dataset(judged, truth.values, weight=truth.exposure)]
    booster = lightgbm.train(
        params, lightgbm.Dataset(train, y.values, weight=y.exposure), 150, stopping
    )
    return errors_of(booster, judged, truth)


def errors_of(booster: Any, judged: Matrix, truth: Target) -> Floats:
    """A rate's error is scaled, so that its square weighs as much as its exposure."""
    errors: Floats = truth.slots() - booster.predict(judged).reshape(len(judged), -1).T
    return errors if truth.exposure is None else errors * np.sqrt(truth.exposure)


def row_losses(errors: Floats, n_classes: int) -> Floats:
    """Return each row's log loss, or its squared error."""
    worst: Floats = np.abs(errors).max(axis=0)
    return -np.log1p(-worst.clip(max=1 - 1e-6)) if n_classes else worst**2


def least_leaf_rows(n_rows: int) -> int:
    """Return LightGBM's usual 20, or fewer where that would leave a small table no split."""
    return int(np.clip(n_rows // 20, 2, 20))


def _settings(y: Target, cfg: Ml4Config) -> dict[str, object]:
    objective = problem_type(y.n_classes)
    return {
        "objective": objective,
        "num_class": y.n_classes if objective == "multiclass" else 1,
        "learning_rate": 0.15,
        "max_bin": 63,
        "min_data_in_leaf": least_leaf_rows(len(y)),
        "lambda_l2": 1,
        "seed": cfg.training.seed,
        "num_threads": cfg.training.threads,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }


def importance(ranker: Ranker, data: Dataset, table: Table, cfg: Ml4Config, rounds: int) -> Floats:
    """Return each column's share of the ranker's importance."""
    if ranker == "lgbm":
        gains = boost(table, data.y, cfg, rounds, feature_fraction=0.7).feature_importance("gain")
    else:
        gains = _catboost_importance(table, data.y, cfg, rounds)
    return np.asarray(gains / (gains.sum() or 1))


def _catboost_importance(table: Table, y: Target, cfg: Ml4Config, rounds: int) -> Floats:
    import catboost

    if np.ptp(y.values) == 0:
        return np.zeros(len(table.names))
    frame = pd.DataFrame(table.matrix).astype(dict.fromkeys(table.categorical, int))
    coarse = {"border_count": _COARSE_BINS, "rsm": _MANY_COLUMNS / len(table.names)}
    model = catboost.CatBoost(
        {
            "loss_function": {0: "RMSE", 2: "Logloss"}.get(y.n_classes, "MultiClass"),
            "iterations": rounds,
            "learning_rate": 0.2,
            "depth": 5,
            "border_count": 32,
            "one_hot_max_size": 10,
            "max_ctr_complexity": 1,
            "random_seed": cfg.training.seed,
            "thread_count": cfg.training.threads,
            "allow_writing_files": False,
            "verbose": False,
            **(coarse if len(table.names) > _MANY_COLUMNS else {}),
        }
    )
    model.fit(catboost.Pool(frame, y.values - y.origin, table.categorical, weight=_balanced(y)))
    return np.asarray(np.nan_to_num(model.get_feature_importance()))


def _balanced(y: Target) -> Floats | None:
    if not y.n_classes:
        return None if y.exposure is None else y.exposure / y.exposure.mean()
    sizes = np.bincount(y.values.astype(int))
    return np.asarray(len(y) / np.count_nonzero(sizes) / sizes[y.values.astype(int)])


def skill(y: Target, predicted: Floats) -> float:
    """Score predictions, one row per slot, so that 0 is none and 1 is perfect: Gini, or R²."""
    if not y.n_classes:
        guesses = predicted[0], np.average(y.values, weights=y.exposure)
        error, spread = (np.average((y.values - g) ** 2, weights=y.exposure) for g in guesses)
        return float(1 - error / (spread or np.inf))
    ginis = [
        gini(truth, scores)
        for truth, scores in zip(y.slots(), predicted, strict=True)
        if 0 < truth.sum() < len(truth)
    ]
    return float(np.mean(ginis)) if ginis else 0.0


def gini(truth: Floats, scores: Floats) -> float:
    """Return 2·AUC - 1, from ranks."""
    positive, ranks = truth > 0, pd.Series(scores).rank().to_numpy()
    return float(2 * (ranks[positive].mean() - ranks[~positive].mean()) / len(ranks))
