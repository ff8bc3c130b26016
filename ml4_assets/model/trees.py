"""Decision trees as plain arrays, which score with no tree library and from any thread."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml4_assets.columns import Bools, Floats, Ints, Matrix

Indices = NDArray[np.uint32]

# Work is counted in pairs of a row and a tree.
_WORTH_COMPILED_CODE = 10_000_000
"""NumPy takes half a second for these, which is what the compiled code takes to load."""
_SHAPLEY_WORK = 100
"""What a pair costs LightGBM to explain."""
_PAIRS_AT_ONCE = 30_000
_LEAST_ROWS = 200
"""What a call counts for, however few its rows: whoever makes many will make many more."""
_NODE = np.dtype(
    [
        ("children", np.uint32, 2),
        ("column", np.uint32),
        ("threshold", np.float32),
        ("first_word", np.uint32),
        ("n_words", np.uint32),
        ("missing_right", np.bool_),
    ],
    align=True,
)

_work_done = 0


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of many trees, end to end, with each parent before its children."""

    starts: Indices
    """The root of each tree, and last the number of nodes."""
    slots: Indices
    """For each tree, the first of the slots that its values are added to."""
    children: Indices
    """Nodes by left and right. A leaf is both its own children."""
    columns: Indices
    thresholds: NDArray[np.float32]
    """A greater value goes right."""
    missing_right: Bools
    code_starts: Indices
    """Node i splits on a category if it has words, `codes[code_starts[i]:code_starts[i + 1]]`."""
    codes: Indices
    """One bit for each category that goes left. Unknown and missing ones go right."""
    values: Floats
    """Nodes by slots."""

    def sums(self, matrix: Matrix) -> Floats:
        """Add up the leaves that each row reaches, in the order of the trees: rows by slots."""
        sums = np.zeros((len(matrix), self._n_slots))
        if kernels := compiled_kernels(len(matrix), len(self.slots)):
            kernels.add_leaves(by_column(matrix), sums, *self._arrays)
            return sums
        step = _PAIRS_AT_ONCE // len(self.slots) + 1
        for start in range(0, len(matrix), step):
            values = self.values[self.leaves(matrix[start : start + step])]
            for slot in np.unique(self.slots):
                sums[start : start + step, slot : slot + values.shape[2]] = np.cumsum(
                    values[self.slots == slot], axis=0
                )[-1]
        return sums

    def shapley_values(self, matrix: Matrix, sizes: Floats) -> Floats | None:
        """Return rows by slots by columns, the base last, if the compiled code is at hand.

        ``sizes`` counts the training rows of each node, and only leaves may have values.
        """
        if not (kernels := compiled_kernels(_SHAPLEY_WORK * len(matrix), len(self.slots))):
            return None
        n_nodes = np.diff(self.starts)
        means = np.add.reduceat(self.values[:, 0] * sizes, self.starts[:-1].astype(np.intp))
        shares = np.zeros((self._n_slots, matrix.shape[1] + 1, len(matrix)))
        shares[:, -1] = np.bincount(self.slots, means / sizes[self.starts[:-1]])[:, np.newaxis]
        rules = _quadrature((min(matrix.shape[1], int(n_nodes.max()) // 2) + 1) // 2)
        kernels.add_shapley_values(by_column(matrix), shares, *self._arrays, sizes, rules)
        return shares.transpose(2, 0, 1)

    def leaves(self, matrix: Matrix) -> Ints:
        """Walk every row down every tree, a level at a time. Return trees by rows."""
        n_rows, children = len(matrix), self.children.ravel()
        cells = matrix.T.ravel()
        leaves = self.starts[:-1].astype(np.intp).repeat(n_rows)
        pairs, nodes = np.arange(len(leaves)), leaves.copy()
        rows = pairs % n_rows
        while len(pairs):
            x = cells.take(self.columns.take(nodes) * np.intp(n_rows) + rows)
            right = (x > self.thresholds.take(nodes)) | np.isnan(x) & self.missing_right.take(nodes)
            if len(self.codes):
                coded = np.flatnonzero(self.code_starts[nodes + 1] > self.code_starts[nodes])
                right[coded] = ~self._lists(nodes[coded], x[coded])
            leaves[pairs] = reached = children.take(2 * nodes + right).astype(np.intp)
            moved = np.flatnonzero(reached != nodes)
            pairs, nodes, rows = pairs.take(moved), reached.take(moved), rows.take(moved)
        return leaves.reshape(-1, n_rows)

    def _lists(self, nodes: Ints, x: Matrix) -> Bools:
        first = self.code_starts[nodes]
        known = (x > -1) & (x < 32 * (self.code_starts[nodes + 1] - first))
        code = np.where(known, x, 0).astype(np.uint32)
        return np.asarray(known & (self.codes[first + code // 32] >> code % 32 & 1 == 1))

    @cached_property
    def _n_slots(self) -> int:
        return int(self.slots.max() + self.values.shape[1])

    @cached_property
    def _arrays(self) -> tuple[Any, ...]:
        """What the kernel takes. A node's fields lie together, so a lone row waits for fewer."""
        nodes = np.empty(len(self.values), _NODE)
        nodes["children"], nodes["column"] = self.children, self.columns
        nodes["threshold"], nodes["missing_right"] = self.thresholds, self.missing_right
        nodes["first_word"], nodes["n_words"] = self.code_starts[:-1], np.diff(self.code_starts)
        return self.starts, self.slots, nodes, self.codes, self.values


def rounded_down(thresholds: Floats) -> NDArray[np.float32]:
    """Return thresholds that every float32 is on the same side of."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@cache
def _quadrature(most: int) -> Floats:
    """For each number of points, Gauss's points between 0 and 1, and their weights."""
    rules = np.zeros((most + 1, 2, most))
    for n in range(1, most + 1):
        points, weights = np.polynomial.legendre.leggauss(n)
        rules[n, :, :n] = (points + 1) / 2, weights / 2
    return rules


def compiled_kernels(n_rows: int, n_trees: int) -> ModuleType | None:
    """Return the compiled code, if numba is installed and this process has had work enough for it.

    Both ways give the same sums, so a race between threads for the tally does no harm.
    """
    global _work_done
    _work_done += max(n_rows, _LEAST_ROWS) * n_trees
    return load_kernels() if _work_done >= _WORTH_COMPILED_CODE else None


def expect_much_work() -> None:
    """Use the compiled code from now on."""
    global _work_done
    _work_done = _WORTH_COMPILED_CODE


@cache
def load_kernels() -> ModuleType | None:
    return import_module(f"{__package__}.tree_kernels") if find_spec("numba") else None


def by_column(matrix: Matrix) -> Matrix:
    return np.ascontiguousarray(matrix.T, np.float32)
