"""Random and extremely randomised forests, kept as the arrays of their trees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ml4_assets.archive import stored
from ml4_assets.columns import Floats, Matrix
from ml4_assets.model.decision import FLOOR
from ml4_assets.model.scorers import Scorer, by_slot, rescaled
from ml4_assets.model.trees import Trees, rounded_down


@stored("forest")
@dataclass(eq=False)
class Forest(Scorer):
    nodes: list[dict[str, NDArray[Any]]]
    values: list[Floats]
    """For each tree, nodes by slots."""
    n_columns: int
    classifies: bool

    @classmethod
    def of(cls, estimator: Any) -> Self:
        trees = [member.tree_ for member in estimator.estimators_]
        return cls(
            [
                {
                    "left_child": tree.children_left.copy(),
                    "right_child": tree.children_right.copy(),
                    "feature": tree.feature.copy(),
                    "threshold": tree.threshold.copy(),
                }
                for tree in trees
            ],
            [by_slot(tree.value, tree.node_count) for tree in trees],
            estimator.n_features_in_,
            hasattr(estimator, "classes_"),
        )

    def predict(self, matrix: Matrix) -> Floats:
        return self._trees.sums(matrix) / len(self.values)

    def contributions(self, matrix: Matrix) -> Floats:
        """Credit each split on a row's path with the change that it made to the estimate."""
        trees, width = self._trees, self.n_columns + 1
        nodes = np.arange(len(trees.values))
        splits = np.flatnonzero(trees.children[:, 0] != nodes)
        parents, columns = np.full(len(nodes), -1), np.full(len(nodes), self.n_columns)
        changes = trees.values.copy()
        for children in trees.children[splits].T:
            parents[children], columns[children] = splits, trees.columns[splits]
            changes[children] -= trees.values[splits]
        total = np.zeros((changes.shape[1], len(matrix) * width))
        at = trees.leaves(matrix).ravel()
        rows = np.arange(len(at)) % len(matrix)
        while len(at):
            for sums, change in zip(total, changes[at].T, strict=True):
                sums += np.bincount(rows * width + columns[at], change, len(sums))
            at, rows = parents[at], rows[parents[at] >= 0]
            at = at[at >= 0]
        shares = total.reshape(-1, len(matrix), width).swapaxes(0, 1) / len(self.values)
        # In log-odds, they can be added to those of the other families.
        return rescaled(shares, _log_odds) if self.classifies else shares

    @cached_property
    def _trees(self) -> Trees:
        field = {key: np.concatenate([tree[key] for tree in self.nodes]) for key in self.nodes[0]}
        sizes = [len(values) for values in self.values]
        starts = np.cumsum([0, *sizes])
        nodes, is_leaf = np.arange(starts[-1]), field["left_child"] < 0
        children = [
            np.where(is_leaf, nodes, field[side] + starts[:-1].repeat(sizes))
            for side in ("left_child", "right_child")
        ]
        return Trees(
            starts=starts.astype(np.uint32),
            slots=np.zeros(len(sizes), np.uint32),
            children=np.column_stack(children).astype(np.uint32),
            columns=np.where(is_leaf, 0, field["feature"]).astype(np.uint32),
            thresholds=rounded_down(field["threshold"]),
            missing_right=np.ones(len(nodes), np.bool_),
            code_starts=np.zeros(len(nodes) + 1, np.uint32),
            codes=np.zeros(0, np.uint32),
            values=np.ascontiguousarray(np.concatenate(self.values), np.float64),
        )


def _log_odds(probabilities: Floats) -> Floats:
    clipped = probabilities.clip(FLOOR, 1 - FLOOR)
    return np.asarray(np.log(clipped) - np.log1p(-clipped))
