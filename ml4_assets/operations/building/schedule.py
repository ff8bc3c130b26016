"""The work that is due. The command line and the daemon both ask here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

from ml4_assets.errors import InputError
from ml4_assets.operations.building.state import NotReadyError, StoreState
from ml4_assets.operations.experiment import CLEANED, PREDICTOR, Experiment
from ml4_assets.operations.home import config_path
from ml4_assets.operations.windows import now
from ml4_assets.store.artifact import BrokenChainError
from ml4_assets.store.asset_file import WHOLE, AssetFile
from ml4_assets.store.manifest import digest


@dataclass(frozen=True)
class Task:
    """The assets that one run should build."""

    job: str
    partition: str
    assets: tuple[str, ...]
    version: str = ""
    """Stays the same until the task's inputs change, or a verdict on it is recorded."""
    refused: bool = False
    """Whether these very inputs have failed a blocking check."""

    def __str__(self) -> str:
        return self.job if self.partition == WHOLE else f"{self.job} {self.partition}"


@dataclass(frozen=True)
class Fault:
    """Why a task failed."""

    message: str
    exit_status: int = 1
    is_check: bool = False


@dataclass(frozen=True)
class Scope:
    """The partitions to bring up to date, for each job."""

    ingest: Sequence[str] = (WHOLE,)
    train: Sequence[str] = (WHOLE,)
    score: Sequence[str] = (WHOLE,)

    def partitions(self, experiment: Experiment, job: str) -> Sequence[str]:
        if experiment.windows(experiment.jobs[job][0]) is None:
            return [WHOLE]
        return {"ingest": self.ingest, "train": self.train}.get(job, self.score)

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
    """Return the tasks of the first job that has any. They may run side by side."""
    for job in state.experiment.jobs:
        if tasks := [task for task in _tasks(state, scope, job) if not pass_over(task)]:
            return tasks
    return []


def is_overridden(state: StoreState, task: Task) -> bool:
    """Tell whether a task would only undo what someone built with launchpad overrides.

    That stands until the config is edited, or until new rows need it as the config has it.
    """
    asset, experiment = task.assets[0], state.experiment
    stored = experiment.file(asset, task.partition).usable()
    if not (stored and (overrides := stored.facts.get("overrides"))):
        return False
    changes = [config_path(experiment.home, experiment.name).stat().st_mtime]
    if task.job == "ingest" or experiment.cfg.operations.frozen_recipe:
        frames = [found for _, found in experiment.built(CLEANED)]
        changes += [found.created.timestamp() for found in frames if "overrides" not in found.facts]
    is_current = StoreState(experiment.overridden(overrides)).current(asset, task.partition)
    return bool(is_current) and max(changes) < stored.created.timestamp()


def _tasks(state: StoreState, scope: Scope, job: str) -> Iterator[Task]:
    """Yield a task for each partition that has stale assets, if what they read is ready."""
    partitions, names = scope.partitions(state.experiment, job), state.experiment.jobs[job]
    if job == "promote" and not state.experiment.stored_keys(PREDICTOR):
        return
    revived = _pruned_scorers(state, scope) if job == "train" else set()
    for key in sorted({*partitions, *revived}):
        # Frames are checked whenever they are loaded. Reading every old one here would be slow.
        verify = job == "train" or key == partitions[-1]
        stale = {name for name in names if not state.current(name, key, verify)}
        stale |= {PREDICTOR} if key in revived else set()
        # A pruned model counts as current, until a stale stage needs its value.
        for name in reversed(names) if job == "train" else ():
            read = state.experiment.earlier(name, key).items() if name in stale else ()
            stale |= {up for up, at in read if (found := state.current(up, at)) and found.pruned}
        if assets := tuple(name for name in names if name in stale):
            with suppress(NotReadyError, BrokenChainError):
                yield _task(state, job, key, assets)


def _task(state: StoreState, job: str, partition: str, assets: tuple[str, ...]) -> Task:
    inputs, file = state.inputs(assets[0], partition), state.experiment.file(assets[0], partition)
    verdicts = file.verdicts()
    version = digest([file.place, assets, inputs, verdicts and verdicts.checksum])
    refused = bool(verdicts and verdicts.inputs == inputs and file.failures())
    return Task(job, partition, assets, version, refused)


def _pruned_scorers(state: StoreState, scope: Scope) -> set[str]:
    """Return the windows whose predictor was pruned, and is now needed to score a correction."""
    forward = state.experiment.forward
    keys = scope.score if state.experiment.data_windows else ()
    scorers = {state.scorer(key) for key in keys if not state.current(forward, key)}
    return {file.partition for file in scorers if file and file.require().pruned}


def _extent(state: StoreState) -> str:
    """Return the last partition that has rows, or whose rows have gone from the source."""
    experiment, newest = state.experiment, state.source.newest()
    if newest is None:
        raise InputError(
            f"No row of {experiment.cfg.source} falls in a partition. "
            "Check split.time_column and operations.first_partition."
        )
    judged = (file for asset in experiment.assets for file in experiment.judged(asset))
    later = (file for file in judged if file.partition != WHOLE and file.partition > newest)
    return max((file.partition for file in later if _rests_on_rows(file)), default=newest)


def _rests_on_rows(file: AssetFile) -> bool:
    """One that failed its checks, or is damaged, is not known to be empty."""
    return (found := file.usable()) is None or found.n_rows > 0
