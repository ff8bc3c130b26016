"""Kernel ridge regression on centres, with each column scaled by how much the fit depends on it.

The scaling is that of recursive feature machines (Radhakrishnan et al., 2024), and the centres
are Nyström's approximation, so that no training row is kept.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from sklearn.linear_model import LogisticRegression

from ml4_assets.columns import Floats, Ints
from ml4_assets.model.kernel import Kernel, bumps, distances, drawn_in
from ml4_assets.training.family import FitTask, Fitted, ModelFamily, Params, unknown_among

_DEFAULTS = {"centres": 400, "rescalings": 2, "bandwidth": 0.9}
_ROWS_A_CENTRE = 3
_MOST_ROWS = 20_000
# Learning how much each column matters needs only a rough fit.
_ROUGH_ROWS, _ROUGH_CENTRES = 3_000, 200
_PENALTIES = np.logspace(-3, 2, 11)


@dataclass(frozen=True, eq=False)
class _Ridge:
    centres: Floats
    heights: Floats
    left_out: Floats
    """Each row's scores from a fit to the other rows."""


class KernelFamily(ModelFamily):
    """Takes `centres`, `rescalings`, and `bandwidth` in typical distances between two rows."""

    members = ({"twins": False},)

    def refusal(self, params: Params, n_classes: int) -> str | None:
        return unknown_among(params, _DEFAULTS)

    def fit(self, task: FitTask) -> Fitted:
        params: Params = {**_DEFAULTS, **task.params}
        rng = np.random.default_rng(task.seed)
        rows = _sample(task, rng)
        matrix, y = task.train.matrix[rows], task.train.y[rows]
        weights = np.ones(len(y)) if task.train.weights is None else task.train.weights[rows]
        weights = weights / weights.mean()
        intercepts = np.average(y.slots(), axis=1, weights=weights)
        slots = y.slots().T - intercepts

        low, medians, high = np.quantile(
            matrix[:_ROUGH_ROWS].astype(float), [0.1, 0.5, 0.9], axis=0
        )
        spreads = np.where(high > low, np.maximum((high - low) / 2.5, 0.1), 0.5)
        points = drawn_in(matrix, medians, spreads)
        deviations = np.maximum(points.std(axis=0), 1e-9)
        # Later rows lie beyond the training rows in a column that moves with time.
        importances = matrix.std(axis=0) * (~task.drifting | task.drifting.all())

        def stretches(importances: Floats) -> Floats:
            typical_distance = np.sqrt(2 * importances @ importances) or 1
            return np.asarray(importances / deviations / typical_distance / params["bandwidth"])

        rough = slice(_ROUGH_ROWS)
        for _ in range(params["rescalings"]):
            some = points[rough] * stretches(importances)
            fit = _ridge(some, slots[rough], weights[rough], _ROUGH_CENTRES, rng)
            importances = _slopes(some, fit) * stretches(importances) * deviations

        fit = _ridge(points * stretches(importances), slots, weights, params["centres"], rng)
        heights = fit.heights
        if y.n_classes:
            unit = fit.left_out.std(axis=0) + 1e-9
            odds = LogisticRegression().fit(fit.left_out / unit, y.values, weights)
            heights, intercepts = heights / unit @ odds.coef_.T, odds.intercept_
        scaling = medians, spreads, stretches(importances)
        return Fitted(Kernel(*scaling, fit.centres, heights, intercepts, bool(y.n_classes)))


def _sample(task: FitTask, rng: np.random.Generator) -> Ints:
    """Return a bounded number of rows in random order, with one of each class first."""
    order = rng.permutation(len(task.train.y))
    if task.train.y.n_classes:
        firsts = np.unique(task.train.y.values[order], return_index=True)[1]
        order = np.concatenate([order[firsts], np.delete(order, firsts)])
    return order[:_MOST_ROWS]


def _centres(points: Floats, most: int, rng: np.random.Generator) -> Floats:
    """Average some rows with their nearest, into too few centres for rows to be recovered."""
    distinct = np.unique(points[: 3 * most + 2_000], axis=0)
    if len(distinct) <= _ROWS_A_CENTRE:
        return np.asarray((distinct + distinct.mean(axis=0)) / 2)
    seeds = rng.permutation(distinct)[: min(most, len(distinct) // 2)]
    nearest = np.argpartition(distances(seeds, distinct), _ROWS_A_CENTRE, axis=1)
    return np.asarray(
        distinct[np.unique(np.sort(nearest[:, :_ROWS_A_CENTRE]), axis=0)].mean(axis=1)
    )


def _ridge(
    points: Floats, slots: Floats, weights: Floats, n_centres: int, rng: np.random.Generator
) -> _Ridge:
    """Choose the penalty by leave-one-out error, which one decomposition gives for all."""
    centres, roots = _centres(points, n_centres, rng), np.sqrt(weights)[:, np.newaxis]
    design, wanted = bumps(distances(points, centres)) * roots, slots * roots
    overlaps = bumps(distances(centres, centres)) + 1e-6 * np.eye(len(centres))
    sizes, directions = eigh(design.T @ design, overlaps, check_finite=False)
    design = design @ directions
    shrinkages = 1 / (sizes + _PENALTIES[:, np.newaxis])
    moments, leverages = design.T @ wanted, shrinkages @ (design**2).T

    def errors(trial: int) -> Floats:
        fitted = design @ (moments * shrinkages[trial, :, np.newaxis])
        return np.asarray((wanted - fitted) / (1 - leverages[trial, :, np.newaxis]))

    best = min(range(len(_PENALTIES)), key=lambda trial: np.sum(errors(trial) ** 2))
    heights = directions @ (moments * shrinkages[best, :, np.newaxis])
    return _Ridge(centres, heights, slots - errors(best) / roots)


def _slopes(points: Floats, fit: _Ridge) -> Floats:
    """Return the root mean square of the fit's slope along each column."""
    points = points[:1_000]
    falls, squares = np.exp(-distances(points, fit.centres)), np.zeros(points.shape[1])
    for heights in fit.heights.T:
        pulls = falls * heights
        squares += ((pulls @ fit.centres - pulls.sum(axis=1, keepdims=True) * points) ** 2).mean(0)
    return np.sqrt(squares)
