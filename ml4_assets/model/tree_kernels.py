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

_BLOCK = 256
"""The rows that are scored together, and the walks that are under way at once."""
_SWEPT_NODES_A_ROW = 2.5
"""A sweep costs the same for any rows of a block, and a walk the same for any size of tree."""
_MOST_CODES, _NO_CODE = np.float32(2**30), np.float32(-1)


def _compiled(function: _Function) -> _Function:
    try:
        return cast(_Function, numba.njit(function, nogil=True, cache=True))
    except RuntimeError:  # neither the package's folder nor the user's home can be written
        return cast(_Function, numba.njit(function, nogil=True))


@_compiled
def add_leaves(
    by_column: _Array,
    first_row: int,
    end_row: int,
    sums: _Array,
    starts: _Array,
    slots: _Array,
    children: _Array,
    columns: _Array,
    thresholds: _Array,
    missing_right: _Array,
    code_starts: _Array,
    codes: _Array,
    values: _Array,
) -> None:
    """Score a range of rows. The arrays from ``starts`` on are the fields of `Trees`."""
    n_trees, width = len(slots), values.shape[1]
    splits = children, columns, thresholds, missing_right, code_starts, codes
    block = np.empty((len(by_column), _BLOCK), np.float32)
    totals = np.empty((sums.shape[1], _BLOCK))
    at, scratch = np.empty(_BLOCK, np.uint32), np.empty((2, _BLOCK), np.uint32)
    for start in range(first_row, end_row, _BLOCK):
        n_rows = min(_BLOCK, end_row - start)
        for column in range(len(by_column)):
            source, copy = by_column[column, start:], block[column]
            for row in range(n_rows):
                copy[row] = source[row]
        totals.fill(0)
        tree = 0
        while tree < n_trees:
            if starts[tree + 1] - starts[tree] <= _SWEPT_NODES_A_ROW * n_rows:
                n_taken = 1
                _sweep(block, at, starts[tree], starts[tree + 1], *splits)
            else:
                n_taken = min(_BLOCK // n_rows, n_trees - tree)
                _walk(block, at, scratch, n_rows, starts[tree : tree + n_taken], *splits)
            for taken in range(n_taken):
                for slot in range(width):
                    to, first = np.uint64(slots[tree + taken] + slot), np.uint64(taken * n_rows)
                    for row in range(np.uint64(n_rows)):
                        totals[to, row] += values[at[first + row], slot]
            tree += n_taken
        for row in range(n_rows):
            for slot in range(len(totals)):
                sums[start + row, slot] = totals[slot, row]


@_compiled
def _sweep(
    block: _Array,
    at: _Array,
    root: int,
    end: int,
    children: _Array,
    columns: _Array,
    thresholds: _Array,
    missing_right: _Array,
    code_starts: _Array,
    codes: _Array,
) -> None:
    """Put every split of a tree to every row of the block, and move the rows that stand at it.

    That is several times the comparisons of a walk, but in vector instructions and with no branch.
    """
    for row in range(_BLOCK):
        at[row] = root
    for position in range(root, end):
        node, left, right = np.uint32(position), children[position, 0], children[position, 1]
        if left == node:
            continue
        column, threshold = columns[node], thresholds[node]
        first, last = code_starts[node], code_starts[position + 1]
        if first < last:
            for word in range(first, last):
                bits, low = codes[word], np.int32(32 * (word - first))
                for row in range(_BLOCK if bits else 0):
                    x = block[column, row]
                    bit = np.uint32(np.int32(x if (x > -1) & (x < _MOST_CODES) else _NO_CODE) - low)
                    listed = (bit < np.uint32(32)) & (np.uint32(bits >> (bit & 31)) & 1 != 0)
                    at[row] = left if (at[row] == node) & listed else at[row]
            for row in range(_BLOCK):
                at[row] = right if at[row] == node else at[row]
        elif missing_right[node]:
            for row in range(_BLOCK):
                child = left if block[column, row] <= threshold else right
                at[row] = child if at[row] == node else at[row]
        else:
            for row in range(_BLOCK):
                child = right if block[column, row] > threshold else left
                at[row] = child if at[row] == node else at[row]


@_compiled
def _walk(
    block: _Array,
    at: _Array,
    scratch: _Array,
    n_rows: int,
    roots: _Array,
    children: _Array,
    columns: _Array,
    thresholds: _Array,
    missing_right: _Array,
    code_starts: _Array,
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
            node = at[walk]
            x = block[columns[node], scratch[1, walk]]
            right = (x > thresholds[node]) | ((x != x) & missing_right[node])
            if len(codes) > 0 and code_starts[node] < code_starts[node + 1]:
                known = (x > -1) & (x < 32 * (code_starts[node + 1] - code_starts[node]))
                code = np.uint32(x if known else 0)
                right = not known & (codes[code_starts[node] + (code >> 5)] >> (code & 31) & 1)
            at[walk] = child = children[node, np.uint32(right)]
            scratch[0, n_left] = walk
            n_left += np.uint64(children[child, 0] != child)
        n_walks = n_left
