"""Tell what whole numbers stand for: a quantity, a category or class, or the row itself."""

import warnings

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.columns.names import name_words
from ml4_assets.config.data import ProblemType
from ml4_assets.errors import Ml4Warning

_KEY_WORDS = {"id", "uuid", "guid", "key", "index", "idx", "unnamed", "nbr"}
_CODE_WORDS = _KEY_WORDS | {
    *("code", "zip", "zipcode", "postcode", "sku"),
    *("type", "category", "class", "status", "segment"),
}
_QUANTITY_WORDS = {
    *("amount", "price", "cost", "total", "count", "quantity", "qty", "units"),
    *("distance", "area", "size", "weight", "age", "year", "days", "time", "duration"),
}
_UNIQUE = 0.98
_MOST_NUMBERED_CLASSES = 10
_CLASS_WORDS = {
    *("class", "label", "category", "type", "kind", "code", "id", "status", "state", "segment"),
    *("cluster", "grade", "level", "stage", "severity", "tier", "rating", "stars"),
}
_COUNT_WORDS = {"count", "counts", "cnt", "n", "nb", "num", "number", "qty", "quantity", "units"}
# Counts thin out: their highest value is rarer than the last of some ordered classes would be.
_RARE_TOP = 0.025


def integer_role(name: str, numbers: Floats) -> str:
    """Return the list of ``DataConfig`` that the column belongs in."""
    words = set(name_words(name))
    values, counts = np.unique(numbers, return_counts=True)
    unique = len(numbers) >= 50 and len(values) >= _UNIQUE * len(numbers)
    if unique and words & _KEY_WORDS and is_code(name):
        return "num_features" if _is_measured_index(name, values) else "drop_columns"
    arbitrary = not words & _QUANTITY_WORDS and _is_spiky(values, counts)
    if len(values) > 2 and (is_code(name) or arbitrary):
        return "cat_features"
    return "num_features"


def is_code(name: str) -> bool:
    """The last word says what a column is: `class_size` is a size, and `size_class` a class."""
    words = name_words(name)
    return not _CODE_WORDS.isdisjoint(words) and words[-1] not in _QUANTITY_WORDS


def _is_measured_index(name: str, values: Floats) -> bool:
    """Tell a `price_index` from a `row_index`, which counts up in even steps."""
    *subject, last = name_words(name)
    steps = np.diff(values)
    is_index = last == "index" and bool(subject) and _KEY_WORDS.isdisjoint(subject)
    return is_index and "row" not in subject and bool(np.mean(steps == steps.min()) < 0.1)


def _is_spiky(values: Floats, counts: Ints) -> bool:
    """Say whether the commonest values tower over their neighbours, as arbitrary codes do.

    Neighbouring quantities are about equally common, except where people round.
    """
    if len(values) <= 10:
        return False
    neighbours = np.sqrt(counts[:-2] * counts[2:])
    commonest = np.argsort(-counts[1:-1], kind="stable")[:10]
    tall = counts[1:-1][commonest] >= np.maximum(3 * neighbours[commonest], 20)
    spikes = values[1:-1][commonest[tall]]
    return bool(np.count_nonzero(spikes % 5) >= max(3, len(spikes) / 2))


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
