"""How many threads our own loops may use, and a loop over rows that uses them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np

from ml4_assets.columns import Floats

_BLOCKS_A_THREAD = 2


def allowed_threads() -> int:
    """Follow the numerical libraries, which `training.num_cpus` and `OMP_NUM_THREADS` limit."""
    if not find_spec("threadpoolctl"):  # as in an export
        return 1
    from threadpoolctl import threadpool_info

    return int(min((pool["num_threads"] for pool in threadpool_info()), default=1))


def in_blocks(work: Callable[[slice], Floats], n_rows: int, size: int) -> Floats:
    """Stack the results for blocks of rows, which stay in the cache and are shared by threads."""
    blocks = [slice(start, start + size) for start in range(0, n_rows, size)]
    n_threads = len(blocks) // _BLOCKS_A_THREAD
    if n_threads < 2 or (n_threads := min(n_threads, allowed_threads())) < 2:
        return np.vstack(list(map(work, blocks)))
    first = work(blocks[0])  # which loads and indexes what all need
    with ThreadPoolExecutor(n_threads) as pool:
        return np.vstack([first, *pool.map(work, blocks[1:])])
