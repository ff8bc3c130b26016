"""Tell free text and token lists from categories."""

import numpy as np
import regex

from ml4_assets.columns import Levels
from ml4_assets.steps.text.bags import split, usual_separator, weighed
from ml4_assets.steps.text.block import some_values
from ml4_assets.steps.text.terms import THAI_AND_KIN, UNSPACED

_SAMPLE = 500
_WORD = regex.compile(rf"[{UNSPACED}]{{2}}|[{THAI_AND_KIN}]{{4}}|\p{{Hangul}}{{2,}}|[^\W\d_]{{3,}}")


def text_roles(column: Levels) -> list[str]:
    """Return the lists of ``DataConfig`` that a string column belongs in."""
    values = _sample(column)
    if len(values) < 10:
        return ["cat_features"]
    n_levels, category = column.n_levels(), category_role(column)
    if role := _list_role(values):
        return [role] if role == "wt_domain" else [*category, role]
    words = np.mean([len(_WORD.findall(value)) for value in values])
    if words >= 6 or (words >= 2 and n_levels > 100 and not category):
        return [*category, "text_domain"]
    return ["cat_features"]


def category_role(column: Levels) -> list[str]:
    """A column is worth encoding as a category where most rows share their value with another."""
    counts = column.counts()
    return ["cat_features"] if np.sum(counts == 1) < counts.sum() / 2 else []


def holds_words(column: Levels) -> bool:
    """Whether a column's levels are spelled out, as codes and identifiers are not."""
    values = _sample(column)
    return sum(len("".join(_WORD.findall(value))) for value in values) > len("".join(values)) / 2


def _sample(column: Levels) -> list[str]:
    return list(some_values(column, _SAMPLE).strings())


def _list_role(values: list[str]) -> str | None:
    """A list has short items that recur in any position, unlike ``Austin, TX``."""
    separator = usual_separator(values)
    lists = [found for value in values if (found := split(value, separator))]
    items = [item for found in lists for item in found]
    if len(items) < 1.3 * len(values):
        return None
    if np.mean([bool(pair and not pair[0].isdigit()) for pair in map(weighed, items)]) > 0.95:
        return "wt_domain"
    if separator == " " or np.mean([len(item.split()) for item in items]) >= 3:
        return None
    first, later = {found[0] for found in lists}, [item for found in lists for item in found[1:]]
    return "mt_domain" if np.mean([item in first for item in later]) > 0.3 else None
