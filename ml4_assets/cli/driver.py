"""Runs what is due, job by job, and says how it goes.

Dagster is imported only by the process that runs a task. That keeps a command quick when nothing
is due, and spares it an import that its workers would have to wait for.
"""

import atexit
import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import TypeVar

from ml4_assets.cli.messages import say
from ml4_assets.errors import Ml4Error
from ml4_assets.operations import alerts
from ml4_assets.operations.building.builder import progress
from ml4_assets.operations.building.schedule import Fault, Scope, Task, due
from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.experiment import CHAMPION, Experiment
from ml4_assets.operations.source.scan import scan
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.disk import locked

DEFAULT_JOBS = min(2, os.cpu_count() or 1)
_FEW = 12  # this many runs that train nothing are over before workers could start

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Outcome:
    task: Task
    faults: list[Fault]
    seconds: float

    def __str__(self) -> str:
        return f"{self.task}: {'FAILED' if self.faults else 'done'} in {self.seconds:.1f} s"


@contextmanager
def exclusive(experiment: Experiment) -> Iterator[None]:
    """Wait for any other command on this experiment, so that no work is done twice."""
    with ExitStack() as stack:
        if not stack.enter_context(locked(experiment.lock, wait=False)):
            say(f"Waiting for another command that is working on {experiment.name}.")
            stack.enter_context(locked(experiment.lock))
        yield


def bring_up_to_date(
    experiment: Experiment, choose: Callable[[StoreState], Scope], jobs: int = DEFAULT_JOBS
) -> Scope:
    """Run every task that is due in the chosen scope. Raise at the end if any failed."""
    collect_garbage_sparingly()
    with exclusive(experiment):
        scan(experiment)
        state = StoreState(experiment)
        for note in state.source.left_out():
            say(f"Note: {note}")
        scope = choose(state)
        outcomes = _run_due(experiment, scope, jobs)
    if not outcomes:
        say(f"{experiment.name} is up to date.")
    if faults := [fault for outcome in outcomes for fault in outcome.faults]:
        error = Ml4Error("\n".join(dict.fromkeys(fault.message for fault in faults)))
        error.exit_status = min(fault.exit_status for fault in faults)
        raise error
    return scope


def run_task(experiment: Experiment, task: Task, num_cpus: int | None = None) -> Outcome:
    from ml4_assets.defs.launch import launch

    started = time.monotonic()
    return Outcome(task, launch(experiment, task, num_cpus), time.monotonic() - started)


def _run_due(experiment: Experiment, scope: Scope, jobs: int) -> list[Outcome]:
    """Ask what is due and run it, until nothing is left that has not been tried."""
    tried: dict[tuple[str, str], Outcome] = {}
    pool: Executor | None = None

    def call(function: Callable[[Experiment], _Result]) -> _Result:
        return pool.submit(function, experiment).result() if pool else function(experiment)

    with ExitStack() as stack:
        while tasks := due(StoreState(experiment), scope, lambda t: (t.job, t.partition) in tried):
            if not pool and jobs > 1 and _is_worth_workers(tasks, scope):
                pool = stack.enter_context(workers(jobs, len(tasks)))
            if not tried:
                call(_prepare)
            outcomes = (
                _side_by_side(experiment, tasks, pool, jobs)
                if pool
                else _in_turn(experiment, tasks)
            )
            for number, outcome in enumerate(outcomes, 1):
                tried[outcome.task.job, outcome.task.partition] = outcome
                say(f"[{number}/{len(tasks)}] {outcome}")
        # The champion's page shows the newest scores, even if the champion stays the same.
        done = {job for job, _ in tried}
        is_behind = done - {"predict"} and "promote" not in done
        if is_behind and StoreState(experiment).current(CHAMPION, WHOLE):
            call(partial(run_task, task=Task("promote", WHOLE, (CHAMPION,))))
        if tried and (trouble := _deliver_alerts(experiment)):
            say(f"Warning: {trouble}")
    return list(tried.values())


def _is_worth_workers(tasks: list[Task], scope: Scope) -> bool:
    first = tasks[0]
    if first.job == "train":
        return len(tasks) > 1
    # New rows make every later window stale, so the workers would be started for those anyway.
    n_windows = sum(key >= first.partition for key in scope.train) if first.job == "ingest" else 0
    return len(tasks) > (1 if n_windows > 1 else _FEW)


def _prepare(experiment: Experiment) -> None:
    from ml4_assets.defs.launch import prepare

    prepare(experiment)


def _deliver_alerts(experiment: Experiment) -> str | None:
    """Send the alerts that are waiting, and return what went wrong."""
    try:
        for pause in (0, 1, 2):
            time.sleep(pause)
            if not (n_waiting := alerts.deliver(experiment.home)):
                return None
    except Ml4Error as error:
        return str(error)
    return f"{n_waiting} alerts are undelivered. The daemon or next run retries."


class _Steps(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"  {record.getMessage()}")


def _in_turn(experiment: Experiment, tasks: list[Task]) -> Iterator[Outcome]:
    """Run tasks in this process. A task that is alone also names each asset as it starts."""
    handler = _Steps()
    progress.addHandler(handler)
    progress.setLevel(logging.INFO if len(tasks) == 1 else logging.WARNING)
    try:
        yield from (run_task(experiment, task) for task in tasks)
    finally:
        progress.removeHandler(handler)


def _side_by_side(
    experiment: Experiment, tasks: list[Task], pool: Executor, jobs: int
) -> Iterator[Outcome]:
    training = experiment.cfg.training
    num_cpus = None if training.num_cpus else max(1, training.threads // min(jobs, len(tasks)))
    # Later windows have more rows. Starting with those, no worker ends on a long fit alone.
    ordered = tasks[::-1] if tasks[0].job == "train" else tasks
    futures = [pool.submit(run_task, experiment, task, num_cpus) for task in ordered]
    return (future.result() for future in as_completed(futures))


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
