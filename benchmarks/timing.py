"""How every benchmark takes a time, and a peak of memory."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

T = TypeVar("T")

ROUNDS = 5
_PARSING = ("ml4_assets.sources", "ml4_assets.steps.stateless")


def timed(work: Callable[..., T], *arguments: object) -> tuple[float, T]:
    """Return the CPU seconds that a call takes, and its result."""
    started = time.process_time()
    result = work(*arguments)
    return time.process_time() - started, result


def seconds(work: Callable[..., object], *arguments: object) -> float:
    return timed(work, *arguments)[0]


def least(*trials: Callable[[], T], patience: float = 30) -> list[T]:
    """Return the least that each trial gives in ``ROUNDS`` rounds: noise only ever adds.

    The trials take turns, so that a slow spell falls on all of them. No round starts once
    ``patience`` seconds have passed, so that long trials run once.
    """
    deadline, rounds = time.monotonic() + patience, []
    while not rounds or (len(rounds) < ROUNDS and time.monotonic() < deadline):
        rounds.append([trial() for trial in trials])
    return [min(results) for results in zip(*rounds, strict=True)]


def in_own_process(work: Callable[..., T], *arguments: object) -> T:
    # On Linux, a process that we forked or spawned ourselves would inherit our peak of memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


def peak_gigabytes(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss * 1024 / 1e9


def forget_parsed_values() -> None:
    """Empty the bounded caches, which would make a repeat cheap. The others hold reference data."""
    for name, module in list(sys.modules.items()):
        for item in vars(module).values() if name.startswith(_PARSING) else ():
            if hasattr(item, "cache_info") and item.cache_info().maxsize:
                item.cache_clear()
