"""The work that is due. The command line and the daemon both ask here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

from ml4_assets.errors import InputError
from ml4_assets.operations.building.state import STAGE, NotReadyError, StoreState
from ml4_assets.operations.experiment import (
    CHAMPION,
    CLEANED,
    PREDICTIONS,
    PREDICTOR,
    RAW,
    Experiment,
)
from ml4_assets.operations.source.scan import scan
from ml4_assets.operations.windows import now
from ml4_assets.store.artifact import BrokenChainError
from ml4_assets.store.manifest import digest
from ml4_assets.store.slot import WHOLE

PHASES = {
    "ingest": (RAW, CLEANED),
    "train": tuple(STAGE),
    "score": (PREDICTIONS,),
    "promote": (CHAMPION,),
}
"""The assets of each kind of run. A phase starts once the one before it has nothing left to do."""


@dataclass(frozen=True)
class Task:
    """The assets that one run should build."""

    phase: str
    partition: str
    assets: tuple[str, ...]
    attempt: str = ""
    """Stays the same until the task's inputs change, or a verdict on it is recorded."""
    refused: bool = False
    """Whether these very inputs have failed a blocking check."""

    def __str__(self) -> str:
        return self.phase if self.partition == WHOLE else f"{self.phase} {self.partition}"


@dataclass(frozen=True)
class Fault:
    """Why a task failed."""

    message: str
    exit_status: int = 1
    is_check: bool = False


@dataclass(frozen=True)
class Scope:
    """The partitions to bring up to date, for each phase."""

    ingest: Sequence[str] = (WHOLE,)
    train: Sequence[str] = (WHOLE,)
    score: Sequence[str] = ()

    def partitions(self, phase: str) -> Sequence[str]:
        return {"ingest": self.ingest, "train": self.train, "score": self.score}.get(phase, [WHOLE])

    @classmethod
    def between(cls, state: StoreState, first: str | None = None, last: str | None = None) -> Self:
        """Cover the data partitions from ``first`` to ``last``, and the rows that they need."""
        data, training = state.experiment.data_windows, state.experiment.training_windows
        if not (data and training):
            return cls()
        every = data.up_to(_extent(state))
        chosen = [key for key in every if (first or key) <= key <= (last or key)]
        if not chosen:
            raise InputError(
                f"No partition is in that range. They run from {every[0]} to {every[-1]}."
            )
        # A week that straddles two months feeds both.
        train = training.up_to(data.end(chosen[-1]) - timedelta(days=1))
        train = [key for key in train if key >= training.key(chosen[0])]
        ingest = [key for key in state.experiment.feeding(train[-1]) if key <= every[-1]]
        return cls(ingest, train, chosen)

    @classmethod
    def unattended(cls, state: StoreState) -> Self:
        """Cover everything, but for a training window that more partitions are yet to fill."""
        scope, experiment = cls.between(state), state.experiment
        training = experiment.training_windows
        if training is None or training == experiment.data_windows:
            return scope
        return replace(scope, train=[key for key in scope.train if training.end(key) <= now()])


def due(state: StoreState, scope: Scope, pass_over: Callable[[Task], bool]) -> list[Task]:
    """Return the tasks of the first phase that has any. They may run side by side."""
    for phase in PHASES:
        if tasks := [task for task in _tasks(state, scope, phase) if not pass_over(task)]:
            return tasks
    return []


def unattended_tasks(experiment: Experiment, was_launched: Callable[[str], bool]) -> list[Task]:
    """Read the source and return what the daemon should run. Nothing is tried twice."""
    scan(experiment, experiment.cfg.operations.settle_time.total_seconds())
    state = StoreState(experiment)
    return due(
        state,
        Scope.unattended(state),
        lambda task: task.refused or was_launched(task.attempt) or _is_overridden(state, task),
    )


def _is_overridden(state: StoreState, task: Task) -> bool:
    """Tell whether a task would only undo what someone built with launchpad overrides."""
    asset, experiment = task.assets[0], state.experiment
    stored = experiment.slot(asset, task.partition).usable()
    if not (stored and stored.facts.get("overrides")):
        return False
    return bool(
        StoreState(experiment.overridden(stored.facts["overrides"])).current(asset, task.partition)
    )


def _tasks(state: StoreState, scope: Scope, phase: str) -> Iterator[Task]:
    """Yield a task for each partition that has stale assets, if what they read is ready."""
    partitions = scope.partitions(phase)
    if phase == "promote" and not state.experiment.stored_keys(PREDICTOR):
        return
    revived = _pruned_scorers(state, scope) if phase == "train" else set()
    frozen = map(state.experiment.planned_by, partitions if phase == "train" else ())
    for key in sorted({*partitions, *revived, *filter(None, frozen)}):
        # Frames are checked whenever they are loaded. Reading every old one here would be slow.
        verify = phase in ("train", "promote") or key == partitions[-1]
        stale = {name for name in PHASES[phase] if not state.current(name, key, verify)}
        stale |= {PREDICTOR} if key in revived else set()
        # A pruned model counts as current, until a stale stage needs its value.
        for name in reversed(PHASES[phase]):
            inputs = STAGE[name].earlier if name in stale and name in STAGE else ()
            stale |= {up for up in inputs if (found := state.current(up, key)) and found.pruned}
        if assets := tuple(name for name in PHASES[phase] if name in stale):
            with suppress(NotReadyError, BrokenChainError):
                yield _task(state, phase, key, assets)


def _task(state: StoreState, phase: str, partition: str, assets: tuple[str, ...]) -> Task:
    inputs, slot = state.inputs(assets[0], partition), state.experiment.slot(assets[0], partition)
    verdicts = slot.verdicts()
    attempt = digest([slot.name, assets, inputs, verdicts and verdicts.seal])
    refused = bool(verdicts and verdicts.inputs == inputs and slot.failures())
    return Task(phase, partition, assets, attempt, refused)


def _pruned_scorers(state: StoreState, scope: Scope) -> set[str]:
    """Return the windows whose predictor was pruned, and is now needed to score a correction."""
    scorers = {state.scorer(key) for key in scope.score if not state.current(PREDICTIONS, key)}
    return {slot.partition for slot in scorers if slot and slot.require().pruned}


def _extent(state: StoreState) -> str:
    """Return the last partition that has rows, or whose rows have gone from the source."""
    experiment, newest = state.experiment, state.source.newest()
    if newest is None:
        raise InputError(
            f"No row of {experiment.cfg.source} falls in a partition. "
            "Check split.time_column and operations.first_partition."
        )
    for key in reversed(experiment.stored_keys(RAW)):
        if key > newest and _held_rows(experiment, key):
            return key
    return newest


def _held_rows(experiment: Experiment, partition: str) -> bool:
    """Tell whether anything stored still rests on a partition's rows."""
    training = experiment.training_windows
    slots = [experiment.slot(name, partition) for name in (RAW, CLEANED, PREDICTIONS)]
    if training and training.key(partition) == partition:
        slots += [experiment.slot(name, partition) for name in STAGE]
    with suppress(BrokenChainError):
        return any(
            slot.failures() or ((found := slot.manifest()) and found.n_rows) for slot in slots
        )
    return True
