"""Tell from a target's name and values whether it holds classes or a quantity."""

import warnings

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.columns.names import name_words
from ml4_assets.config.data import ProblemType
from ml4_assets.errors import Ml4Warning

_MOST_NUMBERED_CLASSES = 10
_CLASS_WORDS = {
    *("class", "label", "category", "type", "kind", "code", "id", "status", "state", "segment"),
    *("cluster", "grade", "level", "stage", "severity", "tier", "rating", "stars"),
}
_COUNT_WORDS = {"count", "counts", "cnt", "n", "nb", "num", "number", "qty", "quantity", "units"}
# Counts thin out: their highest value is rarer than the last of some ordered classes would be.
_RARE_TOP = 0.025


def numeric_problem(name: str, numbers: Floats) -> ProblemType:
    """Judge a target of three or more distinct numbers, and say so if it is taken for a count."""
    values, sizes = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) > _MOST_NUMBERED_CLASSES or np.any(values % 1):
        return "regression"
    words = set(name_words(name))
    if values[0] < 0 or words & _CLASS_WORDS:
        return "multiclass"
    if not (words & _COUNT_WORDS or _shaped_like_counts(values, sizes)):
        return "multiclass"
    warnings.warn(
        f"{name!r} is taken for a count, from {values[0]:.0f} to {values[-1]:.0f}, so predictions "
        "are expected counts. If its values are classes, set data.problem_type to multiclass.",
        Ml4Warning,
        stacklevel=2,
    )
    return "regression"


def _shaped_like_counts(values: Floats, sizes: Ints) -> bool:
    """Say whether the values begin 0, 1, 2, rise to one peak, and then dwindle."""
    if values[2] != 2:
        return False
    steps = np.diff(sizes) / np.sqrt(sizes[:-1] + sizes[1:])  # in standard errors
    peak = sizes.argmax()
    if np.any(steps[:peak] < -3) or np.any(steps[peak:] > 3):
        return False
    shares = sizes / sizes.sum()
    mostly_zero = len(values) > 3 and shares[0] > 0.5 and shares[-1] < shares[1] / 2
    return bool(mostly_zero or shares[-1] < _RARE_TOP)
