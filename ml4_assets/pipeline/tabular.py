"""What our scikit-learn classes share: the tables they take, and settings as parameters."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ml4_assets.columns.frames import named
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError

MOST_SPARSE_CELLS = 200_000_000


def is_frame(X: Any) -> bool:
    return hasattr(X, "collect_schema") or hasattr(X, "columns")  # a lazy frame warns of `columns`


class TabularEstimator(BaseEstimator):  # type: ignore[misc]
    """Reads a frame's columns by name, and an array's or a sparse matrix's by position.

    Each setting of its config is a parameter too, such as ``config__training__num_bag_folds``.
    """

    _config_parameter: ClassVar[str] = "config"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)
        given = params[self._config_parameter]
        if deep and isinstance(given, Ml4Config | None):
            for section, keys in (given or Ml4Config()).model_dump().items():
                prefix = f"{self._config_parameter}__{section}"
                params |= {f"{prefix}__{key}": value for key, value in keys.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A setting goes into a copy of the config, which others may share."""
        prefix, sections = f"{self._config_parameter}__", dict[str, dict[str, object]]()
        for name in [name for name in params if name.startswith(prefix)]:
            section, _, key = name.removeprefix(prefix).partition("__")
            if not key:
                raise InputError(f"{name!r} names no setting. Write {prefix}SECTION__KEY.")
            value = params.pop(name)
            plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
            sections.setdefault(section, {})[key] = plain
        super().set_params(**params)
        if sections:
            setattr(self, self._config_parameter, self._config().updated(**sections))
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags

    def _config(self) -> Ml4Config:
        given = getattr(self, self._config_parameter)
        if not isinstance(given, Ml4Config | None):
            raise InputError(f"Expected an Ml4Config, not {type(given).__name__}. Make one.")
        return given or Ml4Config()

    def _training_frame(self, X: Any, y: Any) -> Any:
        """Note the columns, and return the rows as a frame."""
        if not isinstance(X, pd.DataFrame):
            X = named(X) if is_frame(X) else self._array(X)
        if X.shape[0] < 2:
            raise InputError(f"Cannot learn from n_samples={X.shape[0]}. Add rows.")
        validate_data(self, X, y if y is None else "no_validation", skip_check_array=True)
        return X if is_frame(X) else pd.DataFrame(X).infer_objects()

    def _scored_frame(self, X: Any) -> Any:
        check_is_fitted(self)
        if is_frame(X):
            return X
        X = validate_data(self, self._array(X), reset=False, skip_check_array=True)
        return pd.DataFrame(X, columns=getattr(self, "feature_names_in_", None))

    def _array(self, X: Any) -> Any:
        X = check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False, estimator=self)
        if not sparse.issparse(X):
            return X
        if X.shape[0] * X.shape[1] > MOST_SPARSE_CELLS:
            raise InputError(
                f"A sparse matrix is read as a dense one, of at most {MOST_SPARSE_CELLS:,} cells, "
                f"and this one has the shape {X.shape}. Pass the columns that it was made from."
            )
        return X.toarray()
