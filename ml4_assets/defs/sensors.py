"""Watches an experiment's source, and asks for the runs that are due."""

from collections.abc import Sequence

import dagster as dg

from ml4_assets.defs.jobs import ATTEMPT_TAG, Job, request
from ml4_assets.defs.runs import fail_orphans, is_busy
from ml4_assets.errors import Ml4Error
from ml4_assets.operations.building.schedule import unattended_tasks
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.outbox import Alert
from ml4_assets.operations.redaction import redact
from ml4_assets.operations.source.scan import UnsettledError
from ml4_assets.resources.notifier import Notifier
from ml4_assets.resources.store import failure
from ml4_assets.store.disk import locked

Tick = dg.SkipReason | list[dg.RunRequest]


def source_sensor(defined: Experiment, jobs: Sequence[Job]) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{defined.name}_source",
        jobs=jobs,
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Rebuilds what new, late and corrected files, or an edited config, make stale.",
    )
    def watch(context: dg.SensorEvaluationContext, ml4_notifier: Notifier) -> Tick:
        try:
            tick = _tick(context.instance, defined)
        except UnsettledError as error:
            return dg.SkipReason(str(error))
        except Ml4Error as error:
            # The cursor stands still while ticks fail, so a spell of trouble is one incident.
            if ml4_notifier.is_on:
                title, body = f"{defined.name}: automation has stopped", redact(str(error))
                incident = f"{defined.name} {context.cursor} {body}"
                ml4_notifier.post(Alert(incident=incident, title=title, body=body))
            raise failure(error) from None
        context.update_cursor(str(context.last_tick_completion_time))
        return tick

    return watch


def _tick(instance: dg.DagsterInstance, defined: Experiment) -> Tick:
    def was_launched(attempt: str) -> bool:
        return bool(instance.get_runs_count(dg.RunsFilter(tags={ATTEMPT_TAG: attempt})))

    experiment = Experiment.load(defined.home, defined.name)
    if not experiment.cfg.operations.automate:
        return dg.SkipReason("operations.automate is off.")
    if not experiment.folder.exists():
        return dg.SkipReason("Automation starts once the experiment has been run or backfilled.")
    experiment.require_windows_of(defined)
    with locked(experiment.lock, wait=False) as is_ours:
        if is_ours:
            fail_orphans(instance, experiment.name)
        if not is_ours or is_busy(instance, experiment.name):
            return dg.SkipReason("Waiting for runs in progress.")
        tasks = unattended_tasks(experiment, was_launched)
    return [request(experiment, task) for task in tasks] or dg.SkipReason("Nothing is due.")
