"""Cells that hold lists: `red|sale`, `["red", "sale"]` or `jazz:0.7,rock:0.3`."""

import re
from collections.abc import Iterable

import numpy as np

from ml4_assets.columns import Levels, Strings
from ml4_assets.steps.text.bags import Bags, once_per_column

_PADDING = " \t\r\n[]{}\"'"
_WEIGHTED = re.compile(r"(.+):\s*([-+]?\d*[.,]?\d+(?:e[-+]?\d{1,2})?)")


def usual_separator(values: Iterable[str]) -> str:
    """Return the first of a bar, a semicolon and a comma to be common, else a space."""
    text = "".join(values)
    counts = {mark: text.count(mark) for mark in "|;,"}
    return next((mark for mark in counts if counts[mark] > sum(counts.values()) / 10), " ")


def split(value: str, separator: str) -> list[str]:
    items = value.casefold().split(None if separator == " " else separator)
    return [token for item in items if (token := item.strip(_PADDING))]


def weighed(item: str) -> tuple[str, float] | None:
    """Read `token:weight`."""
    found = _WEIGHTED.fullmatch(item)
    return (found[1].strip(_PADDING), float(found[2].replace(",", "."))) if found else None


@once_per_column
def tokens_of(values: Strings, separator: str, weighted: bool) -> Bags:
    """Return each string's distinct tokens. One that has no weight gets 1."""
    lists = [
        dict((weighted and weighed(item)) or (item, 1.0) for item in split(value, separator))
        for value in values
    ]
    tokens = Levels.of(token for found in lists for token in found)
    weights = np.array([weight for found in lists for weight in found.values()])
    return Bags(tokens.values, np.cumsum([0, *map(len, lists)]), tokens.codes, weights)


def as_levels(bags: Bags) -> Levels:
    """Return one row per token held."""
    return Levels(bags.columns, bags.keys)
