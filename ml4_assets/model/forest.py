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

_FIELDS = ["left_child", "right_child", "feature", "threshold"]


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
                {name: tree.__getstate__()["nodes"][name].copy() for name in _FIELDS}
                for tree in trees
            ],
            [by_slot(tree.value, tree.node_count) for tree in trees],
            estimator.n_features_in_,
            hasattr(estimator, "classes_"),
        )

    def predict(self, matrix: Matrix) -> Floats:
        rows = np.ascontiguousarray(matrix)
        votes = (values[t.apply(rows)] for t, values in zip(self._trees, self.values, strict=True))
        return np.asarray(sum(votes) / len(self.values))

    def contributions(self, matrix: Matrix) -> Floats:
        """Credit each split on a row's path with the change that it made to the estimate."""
        from scipy import sparse

        rows, n_slots = np.ascontiguousarray(matrix), self.values[0].shape[1]
        total = np.zeros((len(rows), n_slots, self.n_columns + 1))
        for tree, nodes, values in zip(self._trees, self.nodes, self.values, strict=True):
            split = np.flatnonzero(nodes["left_child"] >= 0)
            column, change = np.full(len(values), self.n_columns), values.copy()
            for children in (nodes["left_child"][split], nodes["right_child"][split]):
                column[children] = nodes["feature"][split]
                change[children] -= values[split]
            paths, shape = tree.decision_path(rows), (len(values), self.n_columns + 1)
            for slot in range(n_slots):
                credit = sparse.csr_array(
                    (change[:, slot], (np.arange(len(values)), column)), shape
                )
                total[:, slot] += (paths @ credit).toarray()
        total /= len(self.values)
        # In log-odds, they can be added to those of the other families.
        return rescaled(total, _log_odds) if self.classifies else total

    @cached_property
    def _trees(self) -> list[Any]:
        from sklearn.tree._tree import NODE_DTYPE, Tree

        trees = []
        for fields, values in zip(self.nodes, self.values, strict=True):
            nodes = np.zeros(len(values), dtype=NODE_DTYPE)
            for name, field in fields.items():
                nodes[name] = field
            tree = Tree(self.n_columns, np.ones(1, dtype=np.intp), 1)
            state = {"nodes": nodes, "values": np.zeros((len(nodes), 1, 1))}
            tree.__setstate__({**state, "node_count": len(nodes), "max_depth": 100})
            trees.append(tree)
        return trees


def _log_odds(probabilities: Floats) -> Floats:
    from scipy.special import logit

    return np.asarray(logit(probabilities.clip(FLOOR, 1 - FLOOR)))
