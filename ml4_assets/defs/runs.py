"""What Dagster's records say about runs."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from ml4_assets.defs.checks import REFUSED
from ml4_assets.defs.jobs import EXPERIMENT_TAG
from ml4_assets.operations.building.schedule import Fault
from ml4_assets.operations.redaction import redact

COMMAND_TAG = "ml4/command"
"""Marks a run that lives inside an `ml4` command, and so dies with it."""

_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]
_RETRY_WAIT = timedelta(minutes=5)  # a retry comes in seconds, or never


def experiments_in(instance: dg.DagsterInstance, run: dg.DagsterRun) -> set[str]:
    """Return the first parts of a run's asset keys. Runs from the UI carry none of our tags."""
    if EXPERIMENT_TAG in run.tags:
        return {run.tags[EXPERIMENT_TAG]}
    planned = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED)
    keys = [entry.get_dagster_event().asset_key for entry in planned]
    return {key.path[0] for key in keys if key}


def is_busy(instance: dg.DagsterInstance, name: str) -> bool:
    """Tell whether a run or a backfill is working on the experiment, or about to be retried."""
    from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus

    backfills = instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED]))
    if any(key.path[0] == name for fill in backfills for key in fill.asset_selection or ()):
        return True
    failed = dg.RunsFilter(
        statuses=[dg.DagsterRunStatus.FAILURE], updated_after=datetime.now(UTC) - _RETRY_WAIT
    )
    runs = [run for run in instance.get_runs(failed) if run.is_complete_and_waiting_to_retry]
    runs += instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
    return any(name in experiments_in(instance, run) for run in runs)


def fail_orphans(instance: dg.DagsterInstance, name: str) -> None:
    """Close the runs of a killed command. Call this only while holding the experiment's lock."""
    tags = {COMMAND_TAG: "true", EXPERIMENT_TAG: name}
    for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED, tags=tags)):
        instance.report_run_failed(run, "The command that started this run was killed.")


def faults(instance: dg.DagsterInstance, run_id: str) -> list[Fault]:
    """Return why each failed step failed, or else why the run did."""
    found = []
    for entry in instance.all_logs(run_id, dg.DagsterEventType.STEP_FAILURE):
        data = entry.get_dagster_event().step_failure_data
        if (ours := data.user_failure_data) and {"exit_status", REFUSED} & set(ours.metadata):
            status = ours.metadata.get("exit_status", dg.MetadataValue.int(1)).value
            found.append(Fault(ours.description or "", int(str(status)), REFUSED in ours.metadata))
        elif data.error:
            cause = (data.error.cause or data.error).message.strip()
            found.append(Fault(redact(f"{entry.step_key} broke. {cause}")))
    endings = instance.all_logs(run_id, dg.DagsterEventType.RUN_FAILURE)
    return found or [Fault(redact(entry.message)) for entry in endings]
