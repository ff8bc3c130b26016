"""What makes one of AutoGluon's models a family of ours."""

from abc import abstractmethod
from collections.abc import Collection
from typing import Any, ClassVar

import pandas as pd
from autogluon.common import FeatureMetadata
from autogluon.core.utils.exceptions import AutoGluonException, TimeLimitExceeded

from ml4_assets.errors import quoted
from ml4_assets.model.boosters import coded_frame
from ml4_assets.model.scorers import Scorer
from ml4_assets.steps.base import TrainingRows
from ml4_assets.steps.target import problem_type
from ml4_assets.training.family import FitTask, Fitted, ModelFamily, Params


class AsGiven:
    """Turns off an AutoGluon model's own imputing, scaling and encoding.

    The trained estimator can then be called on the same matrix without AutoGluon.
    """

    takes_categories: ClassVar[bool] = False
    """Whether the library learns of categorical columns from a frame's dtypes."""

    def _preprocess(self, X: pd.DataFrame, **_: object) -> Any:
        return X if self.takes_categories else X.to_numpy()

    @classmethod
    def frame(cls, rows: TrainingRows) -> pd.DataFrame:
        return coded_frame(rows.matrix, rows.codes if cls.takes_categories else ())


class AutoGluonFamily(ModelFamily):
    """Trains an AutoGluon model on one fold, and keeps only the estimator inside it."""

    scaled = False
    monotone = True

    model_class: ClassVar[Any]
    rounds_key: ClassVar[str] = ""
    """The hyperparameter that early stopping settles."""
    library_errors: ClassVar[tuple[type[Exception], ...]] = ()

    def fit(self, task: FitTask) -> Fitted:
        model = self.train(task)
        return Fitted(self.scorer(model, task), model.params_trained.get(self.rounds_key))

    @abstractmethod
    def scorer(self, model: Any, task: FitTask) -> Scorer:
        """Return the trained estimator in the form that a saved model holds."""

    def settings(self, task: FitTask) -> Params:
        """Return the hyperparameters, with those that depend on the fold's matrix."""
        return task.params

    def constraints(self, signs: tuple[int, ...]) -> Params:
        return {"monotone_constraints": list(signs)}

    def train(self, task: FitTask) -> Any:
        rows, valid = task.train, task.valid
        params = {**self.settings(task), "ag.drop_unique": False}
        if any(task.signs):
            params |= self.constraints(task.signs)
        if task.rounds:
            params[self.rounds_key] = task.rounds
        model = self.model_class(
            path="",
            name=self.model_class.__name__,
            problem_type=problem_type(rows.y.n_classes),
            eval_metric=task.loss,
            hyperparameters=params,
        )
        frame = model.frame(rows)
        # Left to infer these, AutoGluon takes longer than a small fit does.
        kinds = {
            name: "category" if dtype == "category" else "float"
            for name, dtype in frame.dtypes.items()
        }
        try:
            return model.fit(
                X=frame,
                feature_metadata=FeatureMetadata(kinds),
                y=_labels(rows),
                sample_weight=rows.weights,
                X_val=valid and model.frame(valid),
                y_val=valid and _labels(valid),
                sample_weight_val=valid and valid.weights,
                num_classes=rows.y.n_classes or None,
                num_gpus=0,
                num_cpus=task.threads,
                time_limit=task.seconds,
                random_seed=task.seed,
                verbosity=0,
            )
        except TimeLimitExceeded as error:
            raise TimeoutError from error
        except (AutoGluonException, *self.library_errors) as error:
            raise ValueError(error) from error


def unless_among(setting: str, value: object, served: Collection[str]) -> str | None:
    """Refuse a value, such as an objective, whose scores or reasons would come out wrong."""
    if value is None or value in served:
        return None
    return f"the {setting} {value!r}, where this target takes {quoted(served, most=20)}"


def _labels(rows: TrainingRows) -> pd.Series:
    return pd.Series(rows.y.values.astype(int) if rows.y.n_classes else rows.y.values)
