"""Rank many features that mostly say the same, on rows that are few for the purpose."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns import Column, Columns, Floats, Ints, Levels, Matrix
from ml4_assets.config import Ml4Config
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.instruments import Table, as_numbers, boost, errors_of, row_losses
from ml4_assets.splits import Fold
from ml4_assets.steps.related.terms import Term
from ml4_assets.steps.target import Target

_AT_ONCE, _CARRIED_OVER = 1_200, 300
_ROUNDS = 100
# Random cuts among few columns at a time spread the credit over columns that say the same.
_BOOSTER = {"extra_trees": True, "num_leaves": 15, "max_bin": 31, "learning_rate": 0.1}
_BOOSTER |= {"bin_construct_sample_cnt": 2_000}
_LINEAR_PICKS, _LINEAR_ROWS = 20, 8_000
_PERIODS, _PRIOR_ROWS = 20, 20
_JUDGED_SHARE, _LEAST_JUDGED_ROWS = 0.25, 150
_ERRORS = 1.5


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    values: Column
    path: int
    term: Term | None = None
    subject: Term | None = None


class Ranker:
    """Asks a booster and a stepwise linear model, each beside the rows' own columns.

    Histories lengthen with time, so many features can tell the period, which says nothing of
    later ones. Labels are therefore taken as differences from their own period's mean.
    """

    def __init__(self, data: Dataset, cfg: Ml4Config) -> None:
        self._data, self._cfg = data, cfg
        skipped = {*cfg.related.links, cfg.split.time_column, *cfg.data.domain_columns()}
        self._own = data.columns.only(sorted(set(cfg.input_columns()) - skipped))
        timed = data.isolation.times is not None
        self._periods = data.isolation.blocks(_PERIODS) if timed else np.zeros(len(data), dtype=int)
        self._folds, slots = data.isolation.inner(), data.y.slots()
        if not data.y.n_classes and pd.Series(slots[0]).skew() > 1:
            slots = np.sqrt(slots - slots.min())  # or a few large values would decide
        self._slots = _within(slots.T, self._periods)
        self._y = data.y if len(slots) > 1 else Target(self._slots[:, 0], 0, data.y.exposure)

    def rank(self, features: Iterable[Feature], rows: Ints | None = None) -> dict[Feature, float]:
        """Return the features that gain anything, best first. Many go a batch at a time."""
        rows = np.arange(len(self._data)) if rows is None else rows
        waiting, gains = self._distinct(features), dict[Feature, float]()
        while batch := list(islice(waiting, _AT_ONCE)):
            ranked = [*list(gains)[:_CARRIED_OVER], *batch]
            table, booster = self._fit(ranked, rows)
            found = booster.feature_importance("gain")[: len(ranked)]
            # The linear model's k-th pick is worth at least the booster's k-th best.
            picks = [at for at in self._stepwise(table, rows) if at < len(ranked)]
            found[picks] = np.maximum(found[picks], -np.sort(-found)[: len(picks)])
            order = np.argsort(-found, kind="stable")
            gains = {ranked[at]: float(found[at]) for at in order if found[at]}
        return gains

    def paying(self, features: Iterable[Feature]) -> dict[Feature, float]:
        """Rank on some rows, and keep the paths whose loss would hurt on the others."""
        fold = self._data.isolation.carve(_JUDGED_SHARE)
        if fold is None or min(len(fold.train), len(fold.valid)) < _LEAST_JUDGED_ROWS:
            return self.rank(features)
        gains = self.rank(features, fold.train)
        paying = self._paying_paths(list(gains)[:_CARRIED_OVER], fold) if gains else set()
        return {feature: gain for feature, gain in gains.items() if feature.path in paying}

    def _paying_paths(self, features: Sequence[Feature], fold: Fold) -> set[int]:
        table, booster = self._fit(features, fold.train)
        judged, truth = table.matrix[fold.valid], self._y[fold.valid]
        shuffled = np.random.default_rng(self._cfg.training.seed).permutation(judged)

        def losses(matrix: Matrix) -> Floats:
            return row_losses(errors_of(booster, matrix, truth), truth.n_classes)

        before, paying = losses(judged), set()
        for path in {feature.path for feature in features}:
            its = [at for at, feature in enumerate(features) if feature.path == path]
            without = judged.copy()
            without[:, its] = shuffled[:, its]
            rises = losses(without) - before
            if rises.mean() > _ERRORS * rises.std() / np.sqrt(len(rises)):
                paying.add(path)
        return paying

    def _fit(self, features: Sequence[Feature], rows: Ints) -> tuple[Table, Any]:
        named = {**{feature.name: feature.values for feature in features}, **self._own}
        columns = Columns({name: self._encoded(values) for name, values in named.items()})
        table, share = Table(columns, list(columns)), min(1.0, max(0.1, 30 / len(columns)))
        rounds = max(20, _ROUNDS // self._slots.shape[1])
        booster = boost(table, self._y, self._cfg, rounds, rows, feature_fraction=share, **_BOOSTER)
        return table, booster

    def _encoded(self, column: Column) -> Column:
        """Put a category as its labels' mean out of fold, or trees would gain from any."""
        if not isinstance(column, Levels) or self._y.n_classes or not self._folds:
            return column
        codes, means = column.codes + 1, np.zeros(len(column))
        for fold in self._folds:
            seen, size = codes[fold.train], len(column.values) + 1
            totals = np.bincount(seen, self._y.values[fold.train], size)
            shrunk = totals / (np.bincount(seen, None, size) + _PRIOR_ROWS)
            means[fold.valid] = shrunk[codes[fold.valid]]
        return means

    def _stepwise(self, table: Table, rows: Ints) -> list[int]:
        """Pick columns in turn, each the one whose ranks explain most of what is left."""
        rows = rows[:: len(rows) // _LINEAR_ROWS + 1]
        ranks = _within(_rough_ranks(table.matrix[rows]), self._periods[rows])
        ranks[:, table.categorical] = 0
        labels = self._slots[rows].astype(np.float32)
        covariances, left = ranks.T @ labels, np.einsum("ij,ij->j", ranks, ranks)
        # Without a ridge, what little is left of a near copy could win by chance.
        ridge, basis, picks = 0.05 * left + 1e-9, np.zeros((len(rows), 0), np.float32), list[int]()
        for _ in range(_LINEAR_PICKS):
            scores = (covariances**2).sum(axis=1) / (left + ridge)
            scores[picks] = 0
            if not scores.max() > labels.var(axis=0).sum():
                break
            picks.append(int(scores.argmax()))
            new = ranks[:, picks[-1]] - basis @ (basis.T @ ranks[:, picks[-1]])
            new /= np.linalg.norm(new) or 1
            along, basis = ranks.T @ new, np.column_stack([basis, new])
            covariances -= np.outer(along, new @ labels)
            left = np.maximum(left - along**2, 0)
        return picks

    def _distinct(self, features: Iterable[Feature]) -> Iterator[Feature]:
        """Pass over what is constant, repeats an earlier feature, or has a column's name."""
        seen: set[int | str] = set(self._data.columns)
        for feature in features:
            numbers = np.fmax(as_numbers(feature.values), -1e30)
            mark = hash((isinstance(feature.values, Levels), numbers.round(9).tobytes()))
            if seen.isdisjoint((mark, feature.name)) and numbers.min() < numbers.max():
                seen |= {mark, feature.name}
                yield feature


def _rough_ranks(matrix: Matrix) -> Matrix:
    """Place each value among some of its column's, from 0 to 1. What is missing goes midway."""
    ranks = np.empty(matrix.shape, dtype=np.float32, order="F")
    marks = np.sort(matrix[:: len(matrix) // 64 + 1], axis=0)
    for rank, column, own in zip(ranks.T, np.ascontiguousarray(matrix.T), marks.T, strict=True):
        own = own[~np.isnan(own)]
        rank[:] = np.where(np.isnan(column), 0.5, own.searchsorted(column) / max(len(own), 1))
    return ranks


def _within(table: Any, periods: Ints) -> Any:
    """Take from each row of a table the mean of its period's rows."""
    members = np.equal.outer(np.unique(periods), periods).astype(table.dtype)
    return table - members.T @ (members @ table / members.sum(axis=1, keepdims=True))
