"""Turns failed checks and failed runs into alerts."""

import time
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg

from ml4_assets.defs.runs import experiments_in, faults
from ml4_assets.errors import quoted
from ml4_assets.operations.home import experiment_names
from ml4_assets.operations.outbox import Alert
from ml4_assets.resources.notifier import URLS_VARIABLE, Notifier

# Runs are recorded a little after their timestamps. Seeing one twice is harmless.
_OVERLAP_SECONDS = 60


@dg.sensor(
    name="ml4_alerts",
    minimum_interval_seconds=10,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description=f"Sends every failed check and failed run to {URLS_VARIABLE}, until it arrives.",
)
def alert_sensor(context: dg.SensorEvaluationContext, ml4_notifier: Notifier) -> dg.SkipReason:
    started = time.time()
    since = datetime.fromtimestamp(float(context.cursor or started) - _OVERLAP_SECONDS, UTC)
    context.update_cursor(str(started))
    if not ml4_notifier.is_on:
        return dg.SkipReason(f"{URLS_VARIABLE} is not set.")
    ended = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]
    for run in context.instance.get_runs(dg.RunsFilter(statuses=ended, updated_after=since)):
        post_alerts(context.instance, run, ml4_notifier)
    return dg.SkipReason(f"{ml4_notifier.deliver()} alerts are waiting to be delivered.")


def post_alerts(instance: dg.DagsterInstance, run: dg.DagsterRun, notifier: Notifier) -> None:
    def post(incident: str, name: str, partition: str | None, title: str, lines: list[str]) -> None:
        place = f"{name}, partition {partition}" if partition else name
        body = "\n".join([f"Experiment: {place}", *lines, f"Run: {notifier.link(run.run_id)}"])
        notifier.post(Alert(incident=incident, title=f"{place}: {title}", body=body))

    names = experiments_in(instance, run) & set(experiment_names(Path(notifier.home)))
    for entry in instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION):
        check = entry.get_dagster_event().asset_check_evaluation_data
        name, facts = check.asset_key.path[0], {k: v.value for k, v in check.metadata.items()}
        if name in names and not check.passed and facts.get("incident"):
            verb = "failed" if check.severity is dg.AssetCheckSeverity.ERROR else "warns"
            lines = [
                f"Check: {check.check_name}, on {check.asset_key.path[-1]}",
                str(facts["message"]),
            ]
            if isinstance(facts["columns"], list) and facts["columns"]:
                lines.insert(1, f"Columns: {quoted(facts['columns'])}")
            incident = f"{facts['incident']} {check.check_name}"
            post(incident, name, check.partition, f"{check.check_name} {verb}", lines)
    # A run that failed on a check has had its alert.
    if names and (causes := [f.message for f in faults(instance, run.run_id) if not f.is_check]):
        partition = run.tags.get("dagster/partition")
        post(run.run_id, ", ".join(sorted(names)), partition, "a run failed", causes)
