"""Tell what a column of whole numbers stands for: a quantity, a category, or the row itself."""

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.columns.names import name_words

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
