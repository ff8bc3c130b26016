"""The recipe as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ml4_assets.columns import Columns, Strings
from ml4_assets.columns.frames import frame_columns
from ml4_assets.config import Ml4Config
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.planner import plan_rows, with_target
from ml4_assets.steps.chain import Chain


class RecipeTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Plans a recipe on the rows that it is fitted on, and returns numeric features.

    `fit_transform` encodes the training rows out of fold, so it differs from `fit` followed by
    `transform`, which would show each row its own label. Missing values stay missing.
    """

    def __init__(self, cfg: Ml4Config | None = None) -> None:
        self.cfg = cfg

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> pd.DataFrame:
        X = pd.DataFrame(X)
        cfg = (self.cfg or Ml4Config()).updated(encoding={"strategy": "shared"})
        frame, cfg = with_target(X, y, cfg)
        data = labelled(frame, cfg)
        self.recipe_ = plan_rows(data, cfg)
        self.chain_ = Chain.of([*self.recipe_.global_steps(), *self.recipe_.fold_local_steps()])
        self.feature_names_in_ = np.array(X.columns.map(str), dtype=object)
        self.n_features_in_ = X.shape[1]
        features = self._table(self.chain_.fit_transform(data.columns, data.y, data.inner_folds()))
        features.index = data.origin
        # Rows that nothing learned from, such as those with no label, are encoded as new ones.
        if len(others := np.setdiff1d(np.arange(len(X)), features.index)):
            features = pd.concat([features, self.transform(X.iloc[others]).set_axis(others)])
        return features.sort_index().set_axis(X.index)

    def transform(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        X = pd.DataFrame(X)
        columns = self.chain_.transform(frame_columns(X, self.chain_.inputs[0]))
        return self._table(columns).set_axis(X.index)

    def get_feature_names_out(self, input_features: Any = None) -> Strings:
        check_is_fitted(self)
        return np.array(list(self.recipe_.features()), dtype=object)

    def _table(self, columns: Columns) -> pd.DataFrame:
        return columns.only(self.recipe_.features()).to_frame()
