"""Runs what is due, phase by phase, and says how it goes."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from ml4_assets.errors import Ml4Error
from ml4_assets.pipeline.operations.builder import progress
from ml4_assets.pipeline.operations.experiment import Experiment
from ml4_assets.pipeline.operations.landing import scan
from ml4_assets.pipeline.operations.redaction import redact
from ml4_assets.pipeline.operations.schedule import Scope, Task, due
from ml4_assets.pipeline.operations.survey import Survey
from ml4_assets.store.disk import locked

if TYPE_CHECKING:
    from ml4_assets.defs.runs import Fault

Outcome = tuple[Task, Sequence["Fault"], float]

DEFAULT_JOBS = min(2, os.cpu_count() or 1)
_FEW = 12  # runs that train nothing are over before workers could start


def say(message: str) -> None:
    """Report progress on standard error, which leaves standard output for results."""
    click.echo(redact(message), err=True)


@contextmanager
def exclusive(experiment: Experiment) -> Iterator[None]:
    """Wait for any other command on this experiment, so that no work is done twice."""
    with ExitStack() as stack:
        if not stack.enter_context(locked(experiment.lock, wait=False)):
            say(f"Waiting for another command that is working on {experiment.name}.")
            stack.enter_context(locked(experiment.lock))
        yield


def bring_up_to_date(
    experiment: Experiment, choose: Callable[[Survey], Scope], jobs: int = DEFAULT_JOBS
) -> Scope:
    """Run every task that is due in the chosen scope. Raise at the end if any failed."""
    with exclusive(experiment), ExitStack() as stack:
        scan(experiment)
        survey = Survey(experiment)
        for note in survey.landing.left_out():
            say(f"Note: {note}")
        scope, pool = choose(survey), None
        tried: set[tuple[str, str]] = set()
        faults: list[Fault] = []
        while tasks := due(Survey(experiment), scope, lambda t: (t.phase, t.partition) in tried):
            if not tried:
                stack.enter_context(_recorded(experiment))
            if not pool and jobs > 1 and len(tasks) > (1 if tasks[0].phase == "train" else _FEW):
                pool = stack.enter_context(_workers(jobs))
            outcomes = (
                _side_by_side(experiment, tasks, pool, jobs)
                if pool
                else _in_turn(experiment, tasks)
            )
            for number, (task, found, seconds) in enumerate(outcomes, 1):
                tried.add((task.phase, task.partition))
                faults += found
                state = "FAILED" if found else "done"
                say(f"[{number}/{len(tasks)}] {task}: {state} in {seconds:.1f} s")
    if not tried:
        say(f"{experiment.name} is up to date.")
    if faults:
        error = Ml4Error("\n".join(dict.fromkeys(fault.message for fault in faults)))
        error.exit_status = min(fault.exit_status for fault in faults)
        raise error
    return scope


def run_task(experiment: Experiment, task: Task, num_cpus: int | None = None) -> Outcome:
    from ml4_assets.defs.launch import launch

    started = time.monotonic()
    return task, launch(experiment, task, num_cpus), time.monotonic() - started


@contextmanager
def _recorded(experiment: Experiment) -> Iterator[None]:
    """Dagster is imported only once there is work, which keeps a run with none quick."""
    from ml4_assets.defs import launch

    launch.prepare(experiment)
    yield
    try:
        if n_waiting := launch.deliver_alerts(experiment.home):
            say(f"Warning: {n_waiting} alerts are undelivered. The daemon or next run retries.")
    except Ml4Error as error:
        say(f"Warning: {error}")


class _Steps(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"  {record.getMessage()}")


def _in_turn(experiment: Experiment, tasks: list[Task]) -> Iterator[Outcome]:
    handler = _Steps()
    progress.addHandler(handler)
    progress.setLevel(logging.INFO if len(tasks) == 1 else logging.WARNING)
    try:
        yield from (run_task(experiment, task) for task in tasks)
    finally:
        progress.removeHandler(handler)


def _side_by_side(
    experiment: Experiment, tasks: list[Task], pool: ProcessPoolExecutor, jobs: int
) -> Iterator[Outcome]:
    share = max(1, (os.cpu_count() or 1) // min(jobs, len(tasks)))
    num_cpus = None if experiment.cfg.training.num_cpus else share
    futures = [pool.submit(run_task, experiment, task, num_cpus) for task in tasks]
    try:
        yield from (future.result() for future in as_completed(futures))
    except BrokenProcessPool as error:
        raise Ml4Error(
            "A worker was killed, perhaps for want of memory. What was finished is kept: "
            "run again, with fewer --jobs."
        ) from error


@contextmanager
def _workers(jobs: int) -> Iterator[ProcessPoolExecutor]:
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _die_with_parent)
    try:
        yield pool
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.kill()  # safe at any moment, and quicker than waiting out a fit
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _die_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    threading.Thread(target=watch, daemon=True).start()
