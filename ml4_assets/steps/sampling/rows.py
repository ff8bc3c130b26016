"""Picking and comparing a model's training rows."""

import math
from dataclasses import replace

import numpy as np

from ml4_assets.columns import Ints, Matrix
from ml4_assets.steps.base import TrainingRows


def take(rows: TrainingRows, chosen: Ints) -> TrainingRows:
    weights = None if rows.weights is None else rows.weights[chosen]
    return replace(rows, matrix=rows.matrix[chosen], y=rows.y[chosen], weights=weights)


def by_class(rows: TrainingRows) -> list[Ints]:
    """Return the rows of each class that has any. A regression is one class."""
    if not rows.y.n_classes:
        return [np.arange(len(rows.y))]
    return [np.flatnonzero(rows.y.values == label) for label in np.unique(rows.y.values)]


def shortfalls(rows: TrainingRows, ratio: float) -> list[tuple[Ints, int]]:
    """Return each class under ``ratio`` of the largest, with the number of rows that it lacks."""
    classes = by_class(rows)
    wanted = math.ceil(ratio * max(map(len, classes)))
    return [(members, wanted - len(members)) for members in classes if len(members) < wanted]


def standardised(rows: TrainingRows) -> Matrix:
    """Return the numbers that vary, at unit variance and with gaps at the mean.

    Codes are left out: the distance between two means nothing.
    """
    scaled = []
    for position, column in enumerate(rows.matrix.T):
        present = column[~np.isnan(column)].astype(np.float64)
        if position not in rows.codes and len(present) and (spread := present.std()):
            scaled.append(np.nan_to_num((column - present.mean()) / spread).astype(np.float32))
    return np.array(scaled, dtype=np.float32).reshape(len(scaled), len(rows.y)).T
