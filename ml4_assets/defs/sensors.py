"""An experiment's sensors: one asks for the runs that are owed, and one sends alerts."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import dagster as dg

from ml4_assets.defs.loaded import Loaded, broken_key
from ml4_assets.defs.runs import (
    TASK_TAG,
    fail_orphans,
    faults,
    is_busy,
    post_alerts,
    request,
    works_on,
)
from ml4_assets.errors import InputError, Ml4Error
from ml4_assets.operations import alerts
from ml4_assets.operations.building.schedule import Scope, Task, due, is_overridden
from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.creation import ready
from ml4_assets.operations.experiment import CHAMPION, RAW, Experiment
from ml4_assets.operations.redaction import redact
from ml4_assets.operations.source.scan import scan
from ml4_assets.operations.windows import now
from ml4_assets.resources.store import failure
from ml4_assets.sources.source import UnsettledError
from ml4_assets.store.asset_file import WHOLE
from ml4_assets.store.disk import locked
from ml4_assets.store.manifest import digest

_PAUSE_MINUTES = (1, 10, 60, 360)
"""How long work waits after its first, its second and each later run that left it undone."""
# Runs are recorded a little after their timestamps. Seeing one twice is harmless.
_OVERLAP_SECONDS = 60
_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]

Tick = dg.SkipReason | list[dg.RunRequest]


def source_sensor(loaded: Loaded, jobs: Sequence[Any]) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{loaded.name}_source",
        jobs=jobs,
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Rebuilds what new, late and corrected rows, or an edited config, make stale.",
    )
    def watch(context: dg.SensorEvaluationContext) -> Tick:
        try:
            tick = _tick(context.instance, loaded)
        except UnsettledError as error:
            return dg.SkipReason(str(error))
        except Ml4Error as error:
            # The cursor stands still while ticks fail, so a spell of trouble is one incident.
            title, body = f"{loaded.name}: automation has stopped", redact(str(error))
            alerts.post(loaded.experiment.home, f"{title} {context.cursor} {body}", title, body)
            raise failure(error) from None
        context.update_cursor(str(context.last_tick_completion_time))
        return tick

    return watch


def alert_sensor(loaded: Loaded) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{loaded.name}_alerts",
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description=f"Sends failed checks and runs to {alerts.URLS_VARIABLE}, until they arrive.",
    )
    def watch(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        started, instance = time.time(), context.instance
        since = datetime.fromtimestamp(float(context.cursor or started) - _OVERLAP_SECONDS, UTC)
        context.update_cursor(str(started))
        if not alerts.alert_urls():
            return dg.SkipReason(f"{alerts.URLS_VARIABLE} is not set.")
        for run in instance.get_runs(dg.RunsFilter(statuses=_ENDED, updated_after=since))[::-1]:
            if works_on(instance, run, loaded.name):
                post_alerts(instance, run, loaded.experiment)
        n_waiting = alerts.deliver(loaded.experiment.home)
        return dg.SkipReason(f"{n_waiting} alerts are waiting to be delivered.")

    return watch


def _tick(instance: dg.DagsterInstance, loaded: Loaded) -> Tick:
    shape = loaded.experiment
    if instance.has_asset_key(broken_key(shape.name)):  # an earlier release let it be run
        instance.wipe_assets([broken_key(shape.name)])
    unstarted = dg.SkipReason("Automation starts once the experiment has been materialised.")
    if not shape.folder.exists():
        return unstarted
    upstream = [key for asset in shape.assets for key in loaded.upstream(asset).values()]
    with locked(shape.lock, wait=False) as is_ours:
        if is_ours:  # whatever else holds, since a dead run keeps its place in Dagster's queue
            fail_orphans(instance, shape.name)
        if not shape.has_run:
            return unstarted
        if not is_ours or is_busy(instance, shape.name, upstream):
            return dg.SkipReason("Waiting for runs in progress.")
        experiment = ready(shape.home, shape.name, loaded.declared)
        if not experiment.cfg.operations.automate:
            return dg.SkipReason("operations.automate is off.")
        experiment.require_assets_of(shape)
        if advice := loaded.unlisted(experiment):
            raise InputError(advice)
        planner = _Planner(instance, loaded, experiment)
        requests = [request(shape.name, task) for task in planner.tasks()]
    return requests or dg.SkipReason(" ".join(planner.held[:5]) or "Nothing is due.")


@dataclass
class _Planner:
    instance: dg.DagsterInstance
    loaded: Loaded
    experiment: Experiment
    held: list[str] = field(default_factory=list)
    """Why each task that is owed was not asked for."""

    def tasks(self) -> list[Task]:
        """Fetch the user's new rows, then build what is stale, then bring the UI up to date."""
        experiment, loaded = self.experiment, self.loaded
        fed = {name: loaded.upstream(name).values() for name in experiment.assets}
        roots = [*experiment.tables.values(), RAW]
        if tasks := self._behind({name: fed[name] for name in roots}):
            return tasks
        # A frame that an asset handed over is whole at once.
        settle_time = experiment.cfg.operations.settle_time.total_seconds()
        scan(experiment, 0 if experiment.cfg.source.asset else settle_time)
        state = StoreState(experiment)
        if tasks := due(state, Scope.unattended(state), lambda task: self._must_wait(state, task)):
            return tasks
        if not state.current(CHAMPION, WHOLE):
            return []
        # The champion's page shows these, even while the champion stays the same.
        shown = [on.name for on in experiment.assets[CHAMPION].inputs]
        if experiment.data_windows:  # a window's rows change it only through those
            shown.remove(RAW)
        later = {name: keys for name, keys in fed.items() if name not in roots}
        return self._behind(later | {CHAMPION: [*map(loaded.key, shown)]})

    def _behind(self, parents: dict[str, Iterable[dg.AssetKey]]) -> list[Task]:
        """Return a task for each asset that has not seen the last event of one of its parents."""
        tasks, state = [], StoreState(self.experiment)
        for name, keys in parents.items():
            if unseen := self._unseen(self.loaded.key(name), keys):
                windows = self.experiment.windows(name)
                key = state.source.newest() or windows.key(now()) if windows else WHOLE
                version = digest([self.loaded.name, name, unseen])
                tasks.append(Task(self.experiment.assets[name].job, key, (name,), version))
        return [task for task in tasks if not self._was_tried(task)]

    def _unseen(self, key: dg.AssetKey, parents: Iterable[dg.AssetKey]) -> list[int]:
        instance, seen, own = self.instance, {}, 0
        for record in instance.fetch_materializations(key, 1).records if parents else ():
            assert record.asset_materialization
            if provenance := dg.DataProvenance.from_tags(record.asset_materialization.tags or {}):
                seen, own = dict(provenance.input_storage_ids), record.storage_id
        # An asset that Dagster only observes has no materialisations to have been seen.
        marks = [(instance.fetch_materializations, seen), (instance.fetch_observations, {})]
        return [
            record.storage_id
            for parent in parents
            for fetch, last in marks
            for record in fetch(parent, 1).records
            if record.storage_id > (last.get(parent, own) or 0)
        ]

    def _must_wait(self, state: StoreState, task: Task) -> bool:
        if task.refused:
            file = self.experiment.file(task.assets[0], task.partition)
            self.held.append(f"{file} failed {file.failures()[0].name}, and waits to be mended.")
        elif is_overridden(state, task):
            self.held.append(f"{task} stays as the launchpad built it, until its rows change.")
        else:
            return self._was_tried(task)
        return True

    def _was_tried(self, task: Task) -> bool:
        """Tell whether it is too soon to run again a task that earlier runs left undone."""
        runs = self.instance.get_run_records(dg.RunsFilter(tags={TASK_TAG: task.version}), 9)
        if not runs:
            return False
        causes = faults(self.instance, runs[0].dagster_run.run_id)
        pause = 60 * _PAUSE_MINUTES[: len(runs)][-1]
        if (left := runs[0].update_timestamp.timestamp() + pause - time.time()) > 0:
            why = "".join(f" {cause.message}" for cause in causes)
            self.held.append(f"{task} is tried again in {left / 60:.0f} min.{why}")
        return left > 0
