"""The recipe as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ml4_assets.columns import Columns, Strings
from ml4_assets.columns.frames import frame_columns, like, named
from ml4_assets.config import Ml4Config
from ml4_assets.model.intake import Intake
from ml4_assets.model.profile import profiles_of
from ml4_assets.pipeline.tabular import TabularEstimator, is_frame
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.planner import plan_rows, with_target
from ml4_assets.steps.chain import Chain


class RecipeTransformer(TransformerMixin, TabularEstimator):  # type: ignore[misc]
    """Plans a recipe on the rows that it is fitted on, and returns numeric features.

    `fit_transform` encodes the training rows out of fold, so it differs from `fit` followed by
    `transform`, which would show each row its own label. Missing values stay missing. A frame
    gives a frame, and an array or a sparse matrix gives an array.

    Parameters
    ----------
    cfg : Ml4Config, optional
        It need name no target. Group and time columns go in ``X``.

    Attributes
    ----------
    recipe_ : FeatureRecipe
        What was planned.

    Examples
    --------
    >>> X = pd.DataFrame({"shop": ["north", "south", "east"] * 40})
    >>> features = RecipeTransformer().fit_transform(X, [0, 1, 1, 0, 1] * 24)
    >>> "shop_TE" in features
    True
    """

    _config_parameter = "cfg"

    def __init__(self, cfg: Ml4Config | None = None) -> None:
        self.cfg = cfg

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        rows = named(self._training_frame(X, y))
        cfg = self._config().updated(encoding={"strategy": "shared"})
        frame, cfg = with_target(rows, y if isinstance(y, pd.Series) else np.asarray(y), cfg)
        data = labelled(frame, cfg).rates()
        self.recipe_ = plan_rows(data, cfg)
        self.chain_ = Chain.of([*self.recipe_.global_steps(), *self.recipe_.fold_local_steps()])
        profiles = profiles_of(data.columns.only(self.chain_.inputs[0]), data.isolation, cfg)
        self.intake_ = Intake(self.chain_, profiles, cfg)
        features = self._table(self.chain_.fit_transform(data.columns, data.y, data.inner_folds()))
        features.index = data.origin
        # Rows that nothing learned from, such as those with no label, are encoded as new ones.
        if len(others := np.setdiff1d(np.arange(len(rows)), features.index)):
            features = pd.concat([features, self._features(rows.iloc[others]).set_axis(others)])
        return _like(X, features.sort_index().set_axis(rows.index))

    def transform(self, X: Any) -> Any:
        return _like(X, self._features(named(self._scored_frame(X))))

    def get_feature_names_out(self, input_features: Any = None) -> Strings:
        check_is_fitted(self)
        return np.array(list(self.recipe_.features()), dtype=object)

    def _features(self, rows: pd.DataFrame) -> pd.DataFrame:
        columns = self.chain_.transform(
            self.intake_.typed(frame_columns(rows, self.chain_.inputs[0]))
        )
        return self._table(columns).set_axis(rows.index)

    def _table(self, columns: Columns) -> pd.DataFrame:
        return columns.only(self.recipe_.features()).to_frame()


def _like(X: Any, features: pd.DataFrame) -> Any:
    return like(X, features) if is_frame(X) else features.to_numpy()
