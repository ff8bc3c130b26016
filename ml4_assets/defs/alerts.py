"""Turns failed checks, and runs that failed or were terminated, into alerts."""

import time
from datetime import UTC, datetime

import dagster as dg

from ml4_assets.defs.loaded import Loaded
from ml4_assets.defs.runs import TASK_TAG, faults, works_on
from ml4_assets.errors import quoted
from ml4_assets.operations import alerts
from ml4_assets.operations.experiment import Experiment

# Runs are recorded a little after their timestamps. Seeing one twice is harmless.
_OVERLAP_SECONDS = 60
_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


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


def post_alerts(instance: dg.DagsterInstance, run: dg.DagsterRun, experiment: Experiment) -> None:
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
