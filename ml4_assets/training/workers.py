"""Where jobs run: in this thread, side by side on the cores, or on a Dask cluster."""

import gc
import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, TrainingError, install_extra

# A library's own threads pay from this many rows each, and take less memory than more jobs do.
_ROWS_A_THREAD = 100_000
_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., "Future[Any]"]
    """Start a call. An argument that is an earlier call's future arrives as its result."""
    share: Callable[[Any], Any]
    """Send the workers a large argument once, and return what stands for it in calls."""
    width: int
    """How many jobs run at once."""
    threads: int
    """How many threads each may use."""


@contextmanager
def workers(cfg: Ml4Config, n_rows: int, n_jobs: int) -> Iterator[Workers]:
    """Open the workers for some jobs. Which are used changes no result."""
    if cfg.training.cluster:
        with _cluster(cfg.training.cluster) as remote:
            yield remote
        return
    cores = cfg.training.threads
    threads = min(cores, max(1, n_rows // _ROWS_A_THREAD, cores // n_jobs))
    with training_conditions(threads):
        if (width := cores // threads) == 1:
            yield Workers(_now, _itself, 1, cores)
            return
        # The libraries release the interpreter while they fit, and threads share a fold's columns.
        pool = ThreadPoolExecutor(width, "ml4-fit", threadpool_limits, (threads, "openmp"))
        try:
            yield Workers(lambda *call: pool.submit(_resolved, *call), _itself, width, threads)
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def training_conditions(threads: int) -> Iterator[None]:
    """Limit threads, and spare the user the libraries' chatter."""
    logger = logging.getLogger("autogluon")
    level = logger.level
    logger.setLevel(logging.ERROR)
    # AutoGluon collects garbage before each fit. Frozen, the imported libraries are not scanned.
    gc.freeze()
    try:
        with threadpool_limits(threads), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        gc.unfreeze()
        logger.setLevel(level)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(f"training.cluster needs Dask: {install_extra('dask')}.") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TrainingError(
            f"No Dask scheduler answers at training.cluster ({error}). Start one, or correct it."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise TrainingError("training.cluster has no workers. Start one.") from error

        def share(value: object) -> object:
            return client.scatter([value], hash=False)[0]

        submit = partial(client.submit, _on_a_worker, pure=False)
        yield Workers(submit, share, sum(client.nthreads().values()), 1)


def _on_a_worker(function: Callable[..., Any], *arguments: object) -> Any:
    with training_conditions(1):
        return function(*arguments)


def _resolved(function: Callable[..., Any], *arguments: object) -> Any:
    """A pool starts calls in order, so a future that one waits for is already running."""
    return function(*(a.result() if isinstance(a, Future) else a for a in arguments))


def _now(function: Callable[..., Any], *arguments: object) -> "Future[Any]":
    done: Future[Any] = Future()
    done.set_result(_resolved(function, *arguments))
    return done


def _itself(value: object) -> object:
    return value
