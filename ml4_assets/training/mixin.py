"""What makes an AutoGluon family fold-local."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ml4_assets.columns import Floats, Ints, Matrix
from ml4_assets.model.boosters import coded_frame
from ml4_assets.model.member import Member, Scaler
from ml4_assets.model.scorers import Constant, Scorer
from ml4_assets.recipe import Kind
from ml4_assets.steps.base import TrainingRows
from ml4_assets.steps.target import Target, problem_type
from ml4_assets.training.fold import FoldRows
from ml4_assets.training.roster import Entrant
from ml4_assets.training.view import signs, view


class FoldLocalMixin(ABC):
    """Trains a family on the columns of a chain that was fitted inside the fold.

    The family's own imputing, scaling and encoding are turned off, so that the trained estimator
    can later be called on the same matrix without AutoGluon.
    """

    rounds_key: ClassVar[str | None] = None
    """The hyperparameter that early stopping settles."""
    clipped_tail: ClassVar[float | None] = None
    """Set for families that need complete, scaled columns: the share of rows clipped per tail."""
    takes_categories: ClassVar[bool] = False
    """Whether the family learns of categorical columns from a frame's dtypes."""

    model: Any
    problem_type: str
    params_trained: dict[str, Any]

    @classmethod
    def fit_fold(
        cls, entrant: Entrant, fold: FoldRows, *, metric: str, seed: int, **resources: Any
    ) -> tuple[Member, int | None]:
        """Return the trained member, and its boosting rounds if it has any."""
        kinds = view(fold.recipe, entrant)
        features = tuple(kinds)
        codes = tuple(i for i, name in enumerate(features) if kinds[name] is Kind.CODE)
        matrix, y = fold.train_columns.matrix(features), fold.train.y
        scaler = None if cls.clipped_tail is None else Scaler.fit(matrix, cls.clipped_tail)
        matrix = matrix if scaler is None else scaler.apply(matrix)
        rows = fold.chain.resample(TrainingRows(matrix, y, fold.train.weights, codes))
        seen = np.unique(rows.y.values).astype(int) if y.n_classes else np.arange(0)
        average = Constant(_average(rows, seen))
        member = Member(entrant.name, features, scaler, average, y.n_classes, seen)
        if np.ptp(rows.y.values) == 0 or not _varies(rows.matrix):
            return member, None

        params = entrant.params | cls._settings(entrant, fold, features, rows)
        params["ag.drop_unique"] = False
        constrained = signs(fold, entrant)
        if any(directions := [constrained.get(name, 0) for name in features]):
            params |= cls._monotone(directions)
        family: Any = cls
        model = family(
            path="",
            name=entrant.name,
            problem_type=problem_type(len(seen)),
            eval_metric=metric,
            hyperparameters=params,
        )
        model.fit(
            X=cls._frame(rows.matrix, codes),
            y=_labels(rows.y, seen),
            sample_weight=rows.weights,
            **cls._validation(member, fold, rows),
            num_classes=len(seen) or None,
            num_gpus=0,
            random_seed=seed,
            verbosity=0,
            **resources,
        )
        return replace(member, scorer=model.scorer(rows)), model.params_trained.get(cls.rounds_key)

    @abstractmethod
    def scorer(self, rows: TrainingRows) -> Scorer:
        """Return the trained estimator in the form that a saved model holds."""

    def _preprocess(self, X: pd.DataFrame, **_: object) -> Any:
        return X if self.takes_categories else X.to_numpy()

    @classmethod
    def _settings(
        cls, entrant: Entrant, fold: FoldRows, features: tuple[str, ...], rows: TrainingRows
    ) -> dict[str, Any]:
        """Return the hyperparameters that depend on the fold's matrix."""
        return {}

    @classmethod
    def _monotone(cls, signs: list[int]) -> dict[str, Any]:
        return {"monotone_constraints": signs}

    @classmethod
    def _frame(cls, matrix: Matrix, codes: tuple[int, ...]) -> pd.DataFrame:
        return coded_frame(matrix, codes if cls.takes_categories else ())

    @classmethod
    def _validation(cls, member: Member, fold: FoldRows, rows: TrainingRows) -> dict[str, Any]:
        """Return the rows that stop boosting: those of the classes that the fold can learn."""
        if fold.valid is None or cls.rounds_key is None:
            return {}
        y, weights = fold.valid.y, fold.valid.weights
        known = np.flatnonzero(np.isin(y.values, member.seen) | (y.n_classes == 0))
        if not len(known):
            # The library still needs rows to stop on, so it gets the training rows.
            return {
                "X_val": cls._frame(rows.matrix, rows.codes),
                "y_val": _labels(rows.y, member.seen),
            }
        if y.n_classes and len(rows.y) != len(fold.train):
            # Judge a resampled fit under the class balance that it was given.
            given, true = (_sizes(labels) for labels in (rows.y, fold.train.y))
            tilt = (given / np.maximum(true, 1))[y.values.astype(int)]
            weights = tilt if weights is None else weights * tilt
        return {
            "X_val": cls._frame(member.matrix(fold.valid_columns)[known], rows.codes),
            "y_val": _labels(y[known], member.seen),
            "sample_weight_val": None if weights is None else weights[known],
        }


def _labels(y: Target, seen: Ints) -> pd.Series:
    """Number the classes that the fold holds without gaps, as most libraries require."""
    return pd.Series(np.searchsorted(seen, y.values) if y.n_classes else y.values)


def _sizes(y: Target) -> Ints:
    return np.bincount(y.values.astype(int), minlength=y.n_classes)


def _average(rows: TrainingRows, seen: Ints) -> Floats:
    """Return the mean label, or each class's share: of two classes, only the second's."""
    y, classes = rows.y, seen[1:] if len(seen) == 2 else seen
    slots = np.equal.outer(classes, y.values) if y.n_classes else y.slots()
    return np.asarray(np.average(slots, axis=1, weights=rows.weights))


def _varies(matrix: Matrix) -> bool:
    return any(len(np.unique(column)) > 1 for column in matrix.T)
