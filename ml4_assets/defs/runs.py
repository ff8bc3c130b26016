"""What Dagster's records say about runs, and the alerts that follow from them."""

import time
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import dagster as dg
import psutil

from ml4_assets.errors import quoted
from ml4_assets.operations import alerts
from ml4_assets.operations.building.schedule import Fault, Task
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.redaction import redact
from ml4_assets.store.asset_file import WHOLE

EXPERIMENT_TAG = "ml4/experiment"
TASK_TAG = "ml4/task"
"""Equal in the runs that try the same work on the same inputs."""
SCANNED_TAG = "ml4/scanned"
"""Marks a run whose launcher has just read the source, so that the run need not."""
COMMAND_TAG = "ml4/command"
"""Marks a run that lives inside an `ml4` command, and so dies with it."""

_Status = dg.DagsterRunStatus
_UNFINISHED = [_Status.QUEUED, _Status.NOT_STARTED, _Status.STARTING, _Status.STARTED]
_RETRY_WAIT = timedelta(minutes=5)  # a retry comes in seconds, or never
_START_SECONDS = 600


def request(name: str, task: Task) -> dg.RunRequest:
    return dg.RunRequest(
        job_name=f"{name}_{task.job}",
        partition_key=None if task.partition == WHOLE else task.partition,
        asset_selection=[dg.AssetKey([name, asset]) for asset in task.assets],
        tags={TASK_TAG: task.version, SCANNED_TAG: "true"},
    )


def works_on(instance: dg.DagsterInstance, run: dg.DagsterRun, name: str) -> bool:
    """Tell whether a run builds an experiment's assets. Runs from the UI carry none of our tags."""
    if EXPERIMENT_TAG in run.tags:
        return run.tags[EXPERIMENT_TAG] == name
    return any(key.path[:-1] == [name] for key in planned_assets(instance, run.run_id))


def planned_assets(instance: dg.DagsterInstance, run_id: str) -> set[dg.AssetKey]:
    planned = instance.all_logs(run_id, dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED)
    return {key for entry in planned if (key := entry.get_dagster_event().asset_key)}


def is_busy(instance: dg.DagsterInstance, name: str, upstream: Collection[object] = ()) -> bool:
    """Tell whether a run or its retry is working on the experiment, or a backfill on its rows."""
    backfills = [b for b in instance.get_backfills(limit=50) if b.status.name == "REQUESTED"]
    filled = [key for backfill in backfills for key in backfill.asset_selection or ()]
    if any(key.path[:-1] == [name] or key in upstream for key in filled):
        return True
    failed = dg.RunsFilter(
        statuses=[_Status.FAILURE], updated_after=datetime.now(UTC) - _RETRY_WAIT
    )
    runs = [run for run in instance.get_runs(failed) if run.is_complete_and_waiting_to_retry]
    runs += instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
    return any(works_on(instance, run, name) for run in runs)


def fail_orphans(instance: dg.DagsterInstance, name: str) -> None:
    """Close the runs whose process is gone. Call this only while holding the experiment's lock."""
    # Dagster's default launcher starts runs on this machine, and never looks at them again.
    is_local = isinstance(instance.run_launcher, dg.DefaultRunLauncher)
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run = record.dagster_run
        if works_on(instance, run, name) and (
            COMMAND_TAG in run.tags or (is_local and _has_died(instance, record))
        ):
            instance.report_run_failed(run, "Its process was killed, or the machine restarted.")


def _has_died(instance: dg.DagsterInstance, record: dg.RunRecord) -> bool:
    run = record.dagster_run
    if not (starts := instance.all_logs(run.run_id, dg.DagsterEventType.RUN_START)):
        is_late = record.update_timestamp.timestamp() < time.time() - _START_SECONDS
        return is_late and run.status is not _Status.QUEUED
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(starts[-1].get_dagster_event().pid)
        # After a restart the number may be another's. The clocks compared differ a little.
        is_another = process.create_time() > starts[-1].timestamp + 5
        return bool(is_another or process.status() == psutil.STATUS_ZOMBIE)
    return True


def faults(instance: dg.DagsterInstance, run_id: str) -> list[Fault]:
    """Return why each failed step failed, or else why the run did not finish."""
    if instance.all_logs(run_id, dg.DagsterEventType.RUN_CANCELED):
        return [Fault("The run was terminated.")]
    found = []
    for entry in instance.all_logs(run_id, dg.DagsterEventType.STEP_FAILURE):
        data = entry.get_dagster_event().step_failure_data
        if (ours := data.user_failure_data) and {"exit_status", "is_check"} == set(ours.metadata):
            facts: dict[str, Any] = {name: fact.value for name, fact in ours.metadata.items()}
            found.append(Fault(ours.description or "", **facts))
        elif data.error:
            cause = (data.error.cause or data.error).message.strip()
            found.append(Fault(redact(f"{entry.step_key} broke. {cause}")))
    endings = instance.all_logs(run_id, dg.DagsterEventType.RUN_FAILURE)
    return found or [Fault(redact(entry.message)) for entry in endings]


def post_alerts(instance: dg.DagsterInstance, run: dg.DagsterRun, experiment: Experiment) -> None:
    """Turn failed checks, and a run that failed or was terminated, into alerts."""

    def post(incident: str, partition: str | None, title: str, lines: list[str]) -> None:
        place = f"{experiment.name}, partition {partition}" if partition else experiment.name
        body = "\n".join([f"Experiment: {place}", *lines, f"Run: {alerts.run_link(run.run_id)}"])
        alerts.post(experiment.home, f"{experiment.name} {incident}", f"{place}: {title}", body)

    for entry in instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION):
        check = entry.get_dagster_event().asset_check_evaluation_data
        *prefix, asset = check.asset_key.path
        facts = {name: fact.value for name, fact in check.metadata.items()}
        if prefix == [experiment.name] and not check.passed and facts.get("incident"):
            verb = "failed" if check.severity is dg.AssetCheckSeverity.ERROR else "warns"
            lines = [f"Check: {check.check_name}, on {asset}", str(facts["message"])]
            if isinstance(facts["columns"], list) and facts["columns"]:
                lines.insert(1, f"Columns: {quoted(facts['columns'])}")
            incident = f"{facts['incident']} {check.check_name}"
            post(incident, check.partition, f"{check.check_name} {verb}", lines)
    # A run that failed on a check has had its alert, and a retry that fails alike needs none.
    if causes := [fault.message for fault in faults(instance, run.run_id) if not fault.is_check]:
        ending = "was terminated" if run.status is dg.DagsterRunStatus.CANCELED else "failed"
        incident = f"{run.tags.get(TASK_TAG, run.run_id)} {causes}"
        post(incident, run.tags.get("dagster/partition"), f"a run {ending}", causes)
