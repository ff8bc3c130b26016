"""All that a model says of rows: frames and records in, labelled tables out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns import Columns
from ml4_assets.columns.frames import Frame, frame_columns, in_callers_kind, record_columns
from ml4_assets.errors import InputError
from ml4_assets.model.arrays import ArrayModel
from ml4_assets.model.intake import Intake
from ml4_assets.model.own_labels import OwnLabels
from ml4_assets.model.profile import Profile
from ml4_assets.model.reasons import contributions
from ml4_assets.model.spread import quantile_levels


@dataclass(frozen=True, eq=False, repr=False)
class FrameModel(ArrayModel):
    """What `Model` is without its copies, its files and what the holdout showed."""

    profiles: dict[str, Profile]
    measures: dict[str, Any] = field(default_factory=dict)
    own_labels: OwnLabels | None = None

    @in_callers_kind
    def predict(self, frame: Frame) -> Frame:
        """Return a label or a value for each row.

        Parameters
        ----------
        frame : pandas or Polars frame, or Arrow table
            The rows to score.

        Returns
        -------
        Series
            Labels are as the target held them.

        Examples
        --------
        >>> model.predict(rows.iloc[[0, -1]]).tolist()
        [False, True]
        """
        return self.score(frame)["prediction"]

    @in_callers_kind
    def predict_proba(self, frame: Frame) -> Frame:
        """Return a classifier's probabilities.

        Parameters
        ----------
        frame : pandas or Polars frame, or Arrow table
            The rows to score.

        Returns
        -------
        DataFrame
            A column per class, named by its label.

        Examples
        --------
        >>> model.predict_proba(rows).columns.tolist()
        [False, True]
        """
        if not self.recipe.classes:
            raise InputError("A regression has no probabilities. Use predict or predict_interval.")
        return pd.DataFrame(self.predict_columns(self._typed(frame)), frame.index, self._own_labels)

    def predict_one(self, record: Mapping[str, object]) -> dict[str, Any]:
        """Score one row, as a batch would but sooner.

        Parameters
        ----------
        record : mapping
            A value for each of `input_names`; ``None`` where it is unknown.

        Returns
        -------
        dict
            `prediction`, and for a classifier `proba_<class>`.

        Examples
        --------
        >>> model.predict_one({"price": 45, "shop": "north"})["prediction"]
        True
        """
        scores = self.predict_columns(self.intake.typed(record_columns(record, self.input_names)))
        if not self.recipe.classes:
            return {"prediction": float(scores[0, 0])}
        label = self.classes[self.decision.choose(scores)[0]]
        return {
            "prediction": label,
            **dict(zip(self._proba_names, scores[0].tolist(), strict=True)),
        }

    @in_callers_kind
    def predict_interval(self, frame: Frame) -> Frame:
        """Return a regression's bounds, which hold `training.coverage` of the true values.

        Parameters
        ----------
        frame : pandas or Polars frame, or Arrow table
            The rows to score.

        Returns
        -------
        DataFrame
            `lower` and `upper`.
        """
        if self.recipe.classes:
            raise InputError("A classifier has no intervals. Use predict_set.")
        return self.score(frame, uncertainty=True)[["lower", "upper"]]

    @in_callers_kind
    def predict_quantiles(self, frame: Frame, levels: Sequence[float]) -> Frame:
        """Return the values that a regression's truth stays under with the given probabilities.

        Parameters
        ----------
        frame : DataFrame
            The rows to score.
        levels : sequence of float
            Probabilities between 0 and 1, such as ``[0.1, 0.5, 0.9]``.

        Returns
        -------
        DataFrame
            A column per level, named by it. A higher level never has a lower value.
        """
        table = self.score(frame, quantiles=levels)
        return table.iloc[:, 1:].set_axis(quantile_levels(levels), axis=1)

    @in_callers_kind
    def predict_set(self, frame: Frame) -> Frame:
        """Mark each row's plausible classes, which hold `training.coverage` of the labels.

        Parameters
        ----------
        frame : pandas or Polars frame, or Arrow table
            The rows to score.

        Returns
        -------
        DataFrame
            A column of booleans per class.
        """
        probabilities = self.predict_proba(frame)
        marks = self.decision.plausible(probabilities.to_numpy())
        return pd.DataFrame(marks, frame.index, probabilities.columns)

    @in_callers_kind
    def score(
        self,
        frame: Frame,
        *,
        uncertainty: bool = False,
        quantiles: Sequence[float] | None = None,
    ) -> Frame:
        """Return all that is asked of each row, as one table.

        Parameters
        ----------
        frame : pandas or Polars frame, or Arrow table
            The rows to score.
        uncertainty : bool
            Add `lower` and `upper`, or for classes `in_set_<class>`.
        quantiles : sequence of float, optional
            Add a regression's `quantile_<level>`.

        Returns
        -------
        DataFrame
            `prediction`, for a classifier `proba_<class>`, and those columns.

        Examples
        --------
        >>> model.score(rows).columns.tolist()
        ['prediction', 'proba_False', 'proba_True']
        """
        levels = [] if quantiles is None else quantile_levels(quantiles)
        if self.recipe.classes and levels:
            raise InputError("A classifier has no quantiles. Use its probabilities.")
        table = self.score_columns(self._typed(frame), uncertainty=uncertainty, levels=levels)
        if self.own_labels:
            codes = pd.Index(self._labels).get_indexer(table["prediction"])
            table["prediction"] = self._own_labels.to_numpy()[codes]
        return pd.DataFrame(table, frame.index)

    @in_callers_kind
    def transform(self, frame: Frame) -> Frame:
        """Return the engineered columns, as a scored row gets them.

        Parameters
        ----------
        frame : pandas or Polars frame, or Arrow table
            The rows to score.

        Returns
        -------
        DataFrame
            Not for training another model on the training rows, whose labels it shows them:
            `RecipeTransformer` does that without leaks.
        """
        columns = self.engineer(self._typed(frame))
        return columns.only(self.recipe.columns()).to_frame().set_axis(frame.index)

    @in_callers_kind
    def reasons(self, frame: Frame, *, base: bool = False) -> Frame:
        """Return the contribution of each raw column, and each related feature, to each score.

        Parameters
        ----------
        frame : pandas or Polars frame, or Arrow table
            The rows to score.
        base : bool
            Add a column `(base)`: the score that the contributions start from.

        Returns
        -------
        DataFrame
            In the target's units, or in log-odds of the positive class (multiclass: of the
            predicted one).

        Examples
        --------
        >>> model.reasons(rows).abs().mean().idxmax()
        'price'
        """
        raw, names = self._typed(frame), [*self.recipe.roots, "(base)"]
        table, explained = np.zeros((0, len(names))), np.ones(raw.n_rows, dtype=int)
        if len(self.recipe.classes) > 2:
            explained = self.predict_columns(raw).argmax(axis=1)
        if raw.n_rows:
            blend = zip(self.members, self.weights, strict=True)
            table = contributions(blend, self.recipe, self.engineer(raw), explained)
            table = self._scaled(self.decision.limit_reasons(table), raw)
        return pd.DataFrame(table, frame.index, names).iloc[:, : None if base else -1]

    @property
    def input_names(self) -> list[str]:
        """The raw columns that scoring needs."""
        return self.chain.inputs[0]

    @property
    def classes(self) -> tuple[Any, ...]:
        """The class labels as the target held them, in the order of `predict_proba`."""
        return self.own_labels.labels if self.own_labels else self.recipe.classes

    @cached_property
    def intake(self) -> Intake:
        """Types rows, and tells which columns are not what training saw."""
        return Intake(self.chain, self.profiles, self.config)

    def _typed(self, frame: pd.DataFrame) -> Columns:
        return self.intake.typed(frame_columns(frame, self.input_names))

    @property
    def _own_labels(self) -> pd.Index:
        return pd.Index(list(self.classes), tupleize_cols=False)
