"""The whole pipeline, as a scikit-learn classifier and regressor."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from ml4_assets.columns import Floats
from ml4_assets.columns.frames import named
from ml4_assets.columns.labels import class_codes, read_labels
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, Ml4Warning, quoted
from ml4_assets.model import Model
from ml4_assets.pipeline.fit import fit
from ml4_assets.pipeline.tabular import TabularEstimator
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.planner import plan_rows, with_target
from ml4_assets.splits.holdout import MIN_ROWS

_WEIGHT = "__weight__"


class _Ml4Estimator(TabularEstimator):
    def __init__(self, config: Ml4Config | None = None) -> None:
        self.config = config

    def _fitted(self, X: Any, y: NDArray[Any], sample_weight: Any, problem_type: str) -> Model:
        frame, cfg = named(X), self._config().updated(data={"problem_type": problem_type})
        if sample_weight is not None:
            if cfg.data.weight_column:
                raise InputError("Give sample_weight or data.weight_column, and not both.")
            frame = frame.assign(**{_WEIGHT: _weights(sample_weight, len(frame))})
            cfg = cfg.updated(data={"weight_column": _WEIGHT})
        frame, cfg = with_target(frame, y, cfg)
        if len(data := labelled(frame, cfg)) >= MIN_ROWS:
            return fit(frame, cfg)
        from ml4_assets.training.train import train

        message = f"{len(data)} rows leave none to hold out, so nothing is checked or measured."
        warnings.warn(message, Ml4Warning, stacklevel=3)
        return train(data, plan_rows(data, cfg), cfg)

    def _validated(self, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
        frame, labels = self._training_frame(X, y), column_or_1d(y, warn=True)
        check_consistent_length(frame, labels)
        return frame, check_array(labels, ensure_2d=False, dtype=None, input_name="y")


class Ml4Classifier(ClassifierMixin, _Ml4Estimator):  # type: ignore[misc]
    """`ml4.fit` as a scikit-learn classifier.

    Parameters
    ----------
    config : Ml4Config, optional
        It need name no target. Group, time and id columns go in ``X``.

    Attributes
    ----------
    model_ : Model
        With its measures, reasons and `save`.
    classes_ : ndarray
        The labels, in the order of `predict_proba`'s columns.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(200, flip_y=0.1, random_state=0)
    >>> classifier = Ml4Classifier().set_params(config__training__models=["LR"]).fit(X, y)
    >>> classifier.predict_proba(X[:3]).shape
    (3, 2)
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, labels = self._validated(X, y)
        check_classification_targets(labels)
        classes = np.unique(labels)
        if len(classes) < 2:
            raise InputError(f"Every label is {classes[0]}: that is one class. Add another.")
        problem_type = "binary" if len(classes) == 2 else "multiclass"
        model = self._fitted(frame, labels, sample_weight, problem_type)
        codes = class_codes(read_labels(classes), model.recipe.classes)
        # A class whose rows all have no weight is not the model's, and gets no probability.
        self._positions = np.flatnonzero(~np.isnan(codes))[np.argsort(codes[~np.isnan(codes)])]
        if len(self._positions) > len(model.recipe.classes):
            raise InputError(
                f"Some of {quoted(classes.tolist())} differ only in case or spacing. Merge them."
            )
        self.classes_, self.model_ = classes, model
        return self

    def predict_proba(self, X: Any) -> Floats:
        scores = self._scores(X)
        probabilities = np.zeros((len(scores), len(self.classes_)))
        probabilities[:, self._positions] = scores
        return probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest class, unless the config sets a threshold or costs."""
        scores = self._scores(X)
        return np.asarray(self.classes_[self._positions[self.model_.decision.choose(scores)]])

    def _scores(self, X: Any) -> Floats:
        frame = self._scored_frame(X)
        return np.asarray(self.model_.predict_proba(frame))


class Ml4Regressor(RegressorMixin, _Ml4Estimator):  # type: ignore[misc]
    """`ml4.fit` as a scikit-learn regressor.

    Parameters
    ----------
    config : Ml4Config, optional
        It need name no target. Group, time and id columns go in ``X``.

    Attributes
    ----------
    model_ : Model
        With its measures, reasons, intervals and `save`.

    Examples
    --------
    >>> from sklearn.datasets import make_regression
    >>> X, y = make_regression(200, n_features=4, noise=50, random_state=0)
    >>> regressor = Ml4Regressor().set_params(config__training__models=["LR"]).fit(X, y)
    >>> regressor.predict(X[:3]).shape
    (3,)
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, labels = self._validated(X, y)
        self.model_ = self._fitted(frame, labels.astype(float), sample_weight, "regression")
        return self

    def predict(self, X: Any) -> Floats:
        frame = self._scored_frame(X)
        return np.asarray(self.model_.predict(frame))


def _weights(given: Any, n_rows: int) -> Floats:
    weights = check_array(given, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,) or not weights.any():
        raise InputError(f"sample_weight needs {n_rows:,} numbers, and not all of them zero.")
    return np.asarray(weights)
