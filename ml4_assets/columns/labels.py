"""Class labels: the user's own spellings, and the codes 0..K-1 that stand for them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ml4_assets.columns.arrays import Floats, Strings
from ml4_assets.columns.values import Raw, distinct
from ml4_assets.config.data import Label
from ml4_assets.errors import InputError, quoted

# "None" is not among these: as a label it is usually a class, as in None, Minor, Major.
_NO_LABEL = frozenset({"", "nan", "null", "n/a", "#n/a", "<na>", "?"})
_WHOLE = re.compile(r"(-?[0-9]+)\.0+")


def read_labels(raw: Raw) -> Strings:
    """Return plain Python labels: text trimmed, whole numbers as integers, blanks as ``None``."""
    codes, cells = distinct(raw)
    labels = [_plain(cell) for cell in cells]
    # NA is a class among other two-letter codes, and R's missing value anywhere else.
    if not any(isinstance(x, str) and len(x) == 2 and x.isupper() and x != "NA" for x in labels):
        labels = [None if label == "NA" else label for label in labels]
    return np.array(labels, dtype=object)[codes]


def _plain(value: object) -> Label | None:
    if isinstance(value, list | set | dict | np.ndarray):
        raise InputError(
            f"A label is {value!r:.60}, and a model predicts one value for each row. "
            "Train a model for each of its parts, or join them into one class."
        )
    if pd.isna(value):
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Series([value]).item()
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, bool | int | float):
        return value
    text = str(value).strip()
    if whole := _WHOLE.fullmatch(text):  # how pandas writes integers beside a blank
        return int(whole[1])
    return None if text.casefold() in _NO_LABEL else text


def _key(label: object) -> str:
    return str(_plain(label)).casefold()


def find_classes(labels: Strings, positive: Label | None = None) -> tuple[Label, ...]:
    """Return the classes in order, each in its commonest spelling, a binary positive one last."""
    spellings: dict[str, Label] = {}
    for label, _ in Counter(labels).most_common():
        if label is not None:
            spellings.setdefault(_key(label), label)
    classes = sorted(spellings.values(), key=lambda label: (isinstance(label, str), label))
    if positive is not None and len(classes) == 2:
        if _key(positive) not in spellings:
            raise InputError(
                f"data.positive_class is {positive!r}, but the classes are {quoted(classes)}. "
                "Name one of them, in quotes if it is text."
            )
        classes.sort(key=lambda label: _key(label) == _key(positive))
    return tuple(classes)


def class_codes(labels: Strings, classes: Sequence[Label]) -> Floats:
    """Return each label's position among the classes, or NaN if it is none of them."""
    positions = {_key(label): code for code, label in enumerate(classes)}
    codes, found = pd.factorize(labels)
    table = np.array([*(positions.get(_key(label), np.nan) for label in found), np.nan])
    return np.asarray(table[codes])
