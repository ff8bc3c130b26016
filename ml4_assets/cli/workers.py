"""Processes that run tasks side by side."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from importlib import import_module

from ml4_assets.errors import Ml4Error


@contextmanager
def workers(jobs: int, n_tasks: int) -> Iterator[ProcessPoolExecutor]:
    """Start a pool, ready for its first ``n_tasks``. Its processes never outlive this one."""
    # A forked process would inherit DuckDB's connections without their threads.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    try:
        # A pool starts a process only when work is waiting. This way they all import at once.
        for _ in range(min(jobs, n_tasks)):
            pool.submit(os.getpid)
        yield pool
    except BaseException as error:
        for worker in multiprocessing.active_children():
            worker.kill()  # safe at any moment, and quicker than waiting out a fit
        if isinstance(error, BrokenProcessPool):
            raise Ml4Error(
                "A worker was killed, perhaps for want of memory. What was finished is kept: "
                "run again, with fewer --jobs."
            ) from error
        raise
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def collect_garbage_sparingly() -> None:
    """Make full collections rare, and skip those at exit.

    Each one walks every object of Dagster and the ML libraries, which adds seconds to a run.
    Short-lived garbage is collected as often as before.
    """
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, 20 * old)
    atexit.register(gc.freeze)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    threading.Thread(target=_die_with_parent, daemon=True).start()
    collect_garbage_sparingly()
    import_module("ml4_assets.defs.launch")


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
