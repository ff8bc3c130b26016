"""The loops that numba compiles. `trees` imports this module only when the work pays for it.

Indices are unsigned, which spares each lookup the test for a negative one.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

_Function = TypeVar("_Function", bound=Callable[..., object])
_Array = NDArray[Any]

_BLOCK = 512
"""The rows that are scored together, and the walks that are under way at once."""
_LANES = 64
"""The rows that a loop's vector instructions take in one turn."""
_SWEPT_NODES = 1_000
"""A sweep's cost follows a tree's nodes, and a walk's hardly does."""
_MOST_CODES, _NO_CODE = np.float32(2**30), np.float32(-1)


def _compiled(function: _Function) -> _Function:
    try:
        return cast(_Function, numba.njit(function, nogil=True, cache=True))
    except RuntimeError:  # neither the package's folder nor the user's home can be written
        return cast(_Function, numba.njit(function, nogil=True))


def _inlined(function: _Function) -> _Function:
    return cast(_Function, numba.njit(function, inline="always"))


@_compiled
def add_leaves(
    by_column: _Array,
    sums: _Array,
    starts: _Array,
    slots: _Array,
    nodes: _Array,
    codes: _Array,
    values: _Array,
) -> None:
    """Score rows. The arrays from ``starts`` on come from `Trees`."""
    n_trees, width = len(slots), values.shape[1]
    widest = min(_BLOCK, by_column.shape[1] + _LANES - 1) // _LANES * _LANES
    # With a power of two between them, a row's cells would push one another out of the cache.
    block = _aligned(len(by_column), widest + 16).view(np.float32)
    coded = _aligned(len(by_column) if len(codes) else 0, widest + 16)
    totals = np.empty((sums.shape[1], widest))
    at, scratch = _aligned(1, _BLOCK)[0], np.empty((2, _BLOCK), np.uint32)
    for start in range(0, by_column.shape[1], _BLOCK):
        n_rows = min(_BLOCK, by_column.shape[1] - start)
        n_lanes = np.uint64(n_rows + _LANES - 1) // np.uint64(_LANES) * np.uint64(_LANES)
        for column in range(len(by_column)):
            source, copy = by_column[column, start:], block[column]
            for row in range(n_rows):
                copy[row] = source[row]
        for column in range(len(coded)):
            for row in range(np.uint64(n_rows)):
                x = block[column, row]
                coded[column, row] = np.int32(x if (x > -1) & (x < _MOST_CODES) else _NO_CODE)
        totals.fill(0)
        tree = 0
        while tree < n_trees:
            if starts[tree + 1] - starts[tree] <= min(_SWEPT_NODES, 4 * n_rows):
                n_taken = 1
                _sweep(block, coded, at, n_lanes, starts[tree], starts[tree + 1], nodes, codes)
            else:
                n_taken = min(_BLOCK // n_rows, n_trees - tree)
                _walk(block, at, scratch, n_rows, starts[tree : tree + n_taken], nodes, codes)
            for taken in range(n_taken):
                for slot in range(width):
                    to, first = np.uint64(slots[tree + taken] + slot), np.uint64(taken * n_rows)
                    for row in range(np.uint64(n_rows)):
                        totals[to, row] += values[at[first + row], slot]
            tree += n_taken
        for row in range(n_rows):
            for slot in range(len(totals)):
                sums[start + row, slot] = totals[slot, row]


@_inlined
def _aligned(n_rows: int, n_columns: int) -> _Array:
    """Start on a line of the cache. A vector that straddles two takes twice as long."""
    memory = np.empty(n_rows * n_columns + 16, np.uint32)
    skipped = (64 - np.int64(memory.ctypes.data) % 64) // 4
    return memory[skipped : skipped + n_rows * n_columns].reshape(n_rows, n_columns)


@_compiled
def _sweep(
    block: _Array,
    coded: _Array,
    at: _Array,
    n_rows: np.uint64,
    root: int,
    end: int,
    nodes: _Array,
    codes: _Array,
) -> None:
    """Put every split of a tree to every row of the block, and move the rows that stand at it.

    That is several times the comparisons of a walk, but in vector instructions and with no branch.
    """
    for row in range(n_rows):
        at[row] = root
    for position in range(root, end):
        node, split = np.uint32(position), nodes[position]
        left, right = split.children[0], split.children[1]
        if left == node:
            continue
        column, threshold = split.column, split.threshold
        if split.n_words:
            for word in range(split.n_words):
                bits, low = codes[split.first_word + word], np.uint32(32 * word)
                unlisted = right if word == split.n_words - 1 else node
                if bits or unlisted == right:
                    for row in range(n_rows):
                        bit = np.uint32(coded[column, row] - low)
                        mark = np.uint32(np.uint32(1) << (bit & 31)) if bit < 32 else np.uint32(0)
                        child = left if np.uint32(mark & bits) else unlisted
                        at[row] = child if at[row] == node else at[row]
        elif split.missing_right:
            for row in range(n_rows):
                child = left if block[column, row] <= threshold else right
                at[row] = child if at[row] == node else at[row]
        else:
            for row in range(n_rows):
                child = right if block[column, row] > threshold else left
                at[row] = child if at[row] == node else at[row]


@_compiled
def _walk(
    block: _Array,
    at: _Array,
    scratch: _Array,
    n_rows: int,
    roots: _Array,
    nodes: _Array,
    codes: _Array,
) -> None:
    """Walk each row down each tree, taking turns so that the waits for memory overlap."""
    n_walks = np.uint64(0)
    for root in roots:
        for row in range(n_rows):
            at[n_walks], scratch[0, n_walks], scratch[1, n_walks] = root, n_walks, row
            n_walks += np.uint64(1)
    while n_walks:
        n_left = np.uint64(0)
        for turn in range(n_walks):
            walk = scratch[0, turn]
            split = nodes[at[walk]]
            x = block[split.column, scratch[1, walk]]
            right = (x > split.threshold) | ((x != x) & split.missing_right)
            if len(codes) > 0:  # with no branch on the kind of split, which could not be foreseen
                listed = _is_listed(split, x, codes)
                right = not listed if split.n_words else right
            child = split.children[np.uint32(right)]
            scratch[0, n_left] = walk
            n_left += np.uint64(child != at[walk])
            at[walk] = child
        n_walks = n_left


@_inlined
def _is_listed(split: Any, x: Any, codes: _Array) -> Any:
    """Tell, with no branch, whether a category goes left. There must be some ``codes``."""
    known = (x > -1) & (x < 32 * split.n_words)
    code = np.uint32(x if known else 0)
    word = codes[np.uint32(split.first_word + (code >> 5)) * np.uint32(known)]
    return known & (word >> (code & 31) & 1 != 0)


@_compiled
def add_shapley_values(
    by_column: _Array,
    shares: _Array,
    starts: _Array,
    slots: _Array,
    nodes: _Array,
    codes: _Array,
    values: _Array,
    sizes: _Array,
    rules: _Array,
) -> None:
    """Add TreeSHAP's values to ``shares``, slots by columns by rows, in time linear in the nodes.

    Of a leaf's path, let z be the share of training rows that a column's splits let through, and
    o whether they let this row through. The column's Shapley value is the leaf's value times
    (o - z) times the integral, over t from 0 to 1, of the product of z (1 - t) + o t over the
    other columns. ``rules[n]`` has n points and weights of Gauss's quadrature, which is exact for
    up to 2 n columns. Products are carried down the tree and sums back up, for a block of rows.
    """
    most, width = (starts[1:] - starts[:-1]).max(), min(_BLOCK // 2, by_column.shape[1])
    parents, earlier, n_columns = np.zeros((3, most), np.uint32)
    z, o, carried = np.ones(most), np.ones((most, width), np.uint8), np.ones((most, width))
    goes = np.empty(width, np.uint8)
    for start in range(np.uint64(0), np.uint64(by_column.shape[1]), np.uint64(width)):
        n_rows = np.uint64(min(width, by_column.shape[1] - int(start)))
        for tree in range(len(slots)):
            root, n_nodes = starts[tree], np.uint32(starts[tree + 1] - starts[tree])
            for node in range(n_nodes):
                split = nodes[root + node]
                left, right = split.children[0] - root, split.children[1] - root
                if left == right:
                    continue
                column, threshold = split.column, split.threshold
                missing_right = split.missing_right
                last = node  # the end of the latest split on the same column, or else the root
                while last and nodes[root + parents[last]].column != column:
                    last = parents[last]
                for child in (left, right):
                    parents[child], earlier[child] = node, last
                    n_columns[child] = n_columns[node] + (last == 0)
                    z[child] = z[last] * sizes[root + child] / sizes[root + node]
                for row in range(n_rows):
                    x = by_column[column, start + row]
                    goes[row] = (x > threshold) | ((x != x) & missing_right)
                for row in range(n_rows if split.n_words else np.uint64(0)):
                    goes[row] = not _is_listed(split, by_column[column, start + row], codes)
                for row in range(n_rows):
                    o[right, row] = o[last, row] & goes[row]
                for row in range(n_rows):
                    o[left, row] = o[last, row] > goes[row]
            n_points = (n_columns[:n_nodes].max() + 1) // 2
            for point in range(n_points):
                t, weight = rules[n_points, 0, point], rules[n_points, 1, point]
                carried[0].fill(weight)
                for node in range(np.uint32(1), n_nodes):
                    parent, last = parents[node], earlier[node]
                    now, then = z[node] * (1 - t), z[last] * (1 - t)
                    kept, cut, lost = (now + t) / (then + t), now / (then + t), now / then
                    for row in range(n_rows):
                        factor = lost + o[last, row] * (cut - lost) + o[node, row] * (kept - cut)
                        carried[node, row] = carried[parent, row] * factor
                for back in range(np.uint32(1), n_nodes):
                    at = np.uint32(n_nodes - back)
                    split, last = nodes[root + at], earlier[at]
                    left, right = split.children[0] - root, split.children[1] - root
                    if left == right:
                        value = values[root + at, 0]
                        for row in range(n_rows):
                            carried[at, row] *= value
                    else:
                        for row in range(n_rows):
                            carried[at, row] = carried[left, row] + carried[right, row]
                    before = (1 - z[last]) / (z[last] * (1 - t) + t)
                    kept, cut = (1 - z[at]) / (z[at] * (1 - t) + t), 1 / (t - 1)
                    slot, column = slots[tree], nodes[root + parents[at]].column
                    for row in range(n_rows):
                        gain = ((kept if o[at, row] else cut) - before) * o[last, row]
                        shares[slot, column, start + row] += carried[at, row] * gain


@_compiled
def add_symmetric_leaves(
    by_column: _Array,
    sums: _Array,
    columns: _Array,
    lows: _Array,
    highs: _Array,
    fills: _Array,
    tests: _Array,
    values: _Array,
) -> None:
    """Score rows. The arrays from ``columns`` on are fields of `SymmetricTrees`."""
    most = min(_BLOCK, by_column.shape[1])
    passed, leaves = np.empty((len(columns), most), np.uint8), np.empty(most, np.uint8)
    totals = np.empty((len(values), most))
    for start in range(0, by_column.shape[1], _BLOCK):
        n_rows = np.uint64(min(_BLOCK, by_column.shape[1] - start))
        for test in range(len(columns)):
            column, low, high = np.uint64(columns[test]), lows[test], highs[test]
            fill = fills[column]
            for row in range(n_rows):
                x = by_column[column, np.uint64(start) + row]
                x = x if x == x else fill
                passed[test, row] = (x > low) & (x <= high)
        totals.fill(0)
        for tree in range(tests.shape[1]):
            if n_rows == 1:  # which would spend most of its time setting up the loops below
                leaf = np.uint64(0)
                for level in range(np.uint64(len(tests))):
                    leaf |= np.uint64(passed[np.uint64(tests[level, tree]), 0]) << level
                for slot in range(len(values)):
                    totals[slot, 0] += values[slot, tree, leaf]
                continue
            leaves.fill(0)
            for level in range(len(tests)):
                asked, bit = np.uint64(tests[level, tree]), np.uint8(1 << level)
                for row in range(n_rows):
                    leaves[row] |= bit if passed[asked, row] else np.uint8(0)
            for slot in range(len(values)):
                for row in range(n_rows):
                    totals[slot, row] += values[slot, tree, leaves[row]]
        for row in range(n_rows):
            for slot in range(len(values)):
                sums[np.uint64(start) + row, slot] = totals[slot, row]
