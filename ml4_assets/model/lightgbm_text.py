"""Read LightGBM's text format as plain trees, where their sum is all that it needs to predict."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Floats
from ml4_assets.model.scorers import probabilities
from ml4_assets.model.trees import Trees, rounded_down

LOG_OBJECTIVES = ("poisson", "gamma", "tweedie")
"""The objectives whose trees add up to the logarithm of the prediction."""

# By the objective's whole line, so that an option such as `sqrt` or `sigmoid:2` matches none.
_LINKS: dict[str, Callable[[Floats], Floats]] = {
    "regression|regression_l1|huber|fair|quantile|mape": np.asarray,
    r"binary sigmoid:1|cross_entropy|multiclass num_class:\d+": probabilities,
    "|".join(LOG_OBJECTIVES): np.exp,
}
# The bits of a split's `decision_type`.
_CATEGORICAL, _MISSING_LEFT, _ZERO_IS_MISSING, _HAS_MISSING = 1, 2, 4, 8


@dataclass(frozen=True)
class PlainBooster:
    trees: Trees
    link: Callable[[Floats], Floats]
    sizes: Floats
    """The training rows that reached each node."""


def read_booster(text: str) -> PlainBooster | None:
    """Return ``None`` for what only LightGBM can score, such as linear leaves."""
    header, _, body = text.partition("\nend of trees")[0].partition("\nTree=0\n")
    facts = dict(line.partition("=")[::2] for line in header.splitlines())
    objective = facts.get("objective", "")
    link = next((f for line, f in _LINKS.items() if re.fullmatch(line, objective)), None)
    if link is None or not body or "average_output" in facts or "\nis_linear=1" in body:
        return None
    return _read(body, int(facts["num_tree_per_iteration"]), link)


def _read(body: str, n_slots: int, link: Callable[[Floats], Floats]) -> PlainBooster | None:
    lines = defaultdict(list)
    for line in body.split("\n"):
        key, _, cells = line.partition("=")
        lines[key].append(cells)

    def numbers(key: str, dtype: type = np.int64) -> np.ndarray:
        return np.fromstring(" ".join(lines[key]).strip(), dtype, sep=" ")

    kinds, thresholds = numbers("decision_type"), numbers("threshold", np.float64)
    if (kinds & _ZERO_IS_MISSING).any():
        return None
    # A tree's splits come first, in LightGBM's order, and then its leaves.
    n_splits = numbers("num_leaves") - 1
    starts = np.concatenate([[0], np.cumsum(2 * n_splits + 1)])
    nodes = np.arange(starts[-1])
    is_split = nodes < (starts[:-1] + n_splits).repeat(2 * n_splits + 1)
    root, first_leaf = starts[:-1].repeat(n_splits), (starts[:-1] + n_splits).repeat(n_splits)

    def at_splits(found: np.ndarray, dtype: type) -> np.ndarray:
        spread: np.ndarray = np.zeros(len(nodes), dtype)
        spread[is_split] = found
        return spread

    children = np.column_stack([nodes, nodes]).astype(np.uint32)
    for side, child in enumerate(map(numbers, ("left_child", "right_child"))):
        children[is_split, side] = np.where(child < 0, first_leaf + ~child, root + child)
    values = np.zeros((len(nodes), 1))
    values[~is_split, 0] = numbers("leaf_value", np.float64)
    # Where training saw nothing missing, LightGBM takes what is missing for zero.
    missing_right = np.where(kinds & _HAS_MISSING, kinds & _MISSING_LEFT == 0, thresholds < 0)
    n_words = np.zeros(len(kinds), np.int64)
    steps = np.diff(numbers("cat_boundaries"))  # which start again from 0 in each tree
    n_words[kinds & _CATEGORICAL > 0] = steps[steps > 0]
    sizes = at_splits(numbers("internal_count"), np.float64)
    sizes[~is_split] = numbers("leaf_count")
    trees = Trees(
        starts=starts.astype(np.uint32),
        slots=np.arange(len(n_splits), dtype=np.uint32) % np.uint32(n_slots),
        children=children,
        columns=at_splits(numbers("split_feature"), np.uint32),
        thresholds=at_splits(rounded_down(thresholds), np.float32),
        missing_right=at_splits(missing_right, np.bool_),
        code_starts=np.append(0, at_splits(n_words, np.int64).cumsum()).astype(np.uint32),
        codes=numbers("cat_threshold", np.uint32),
        values=values,
    )
    return PlainBooster(trees, link, np.maximum(sizes, 1e-9))
