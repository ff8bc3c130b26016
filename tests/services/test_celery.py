"""Backfills on two Celery workers, with the shipped dagster.yaml as it is."""

import time

import pytest

from ml4_assets.operations.creation import Request, open_experiment
from ml4_assets.store.disk import locked
from tests.cli.homes import FEBRUARY, FRAMES, JANUARY, TRAINING, Home, orders
from tests.services.cluster import running

pytestmark = pytest.mark.services

MONTHS = [JANUARY, FEBRUARY]
WORKERS = ["one@test", "two@test"]
LAUNCH = """mutation ($backfill: LaunchBackfillParams!) {
  launchPartitionBackfill(backfillParams: $backfill) {
    ... on LaunchBackfillSuccess {backfillId} ... on Error {message}}}"""
STATUS = """query ($id: String!) {
  partitionBackfillOrError(backfillId: $id) {... on PartitionBackfill {status}}}"""
RUNS = """query ($filter: RunsFilter!) {
  runsOrError(filter: $filter) {... on Runs {results {id status parentRunId tags {key value}}}}}"""
TASK, PARTITION = "dagster-celery/task_id", "dagster/partition"


def runs_tagged(cluster, key, value):
    found = cluster.graphql(RUNS, filter={"tags": [{"key": key, "value": value}]})
    runs = found["runsOrError"]["results"]
    return [run | {tag["key"]: tag["value"] for tag in run["tags"]} for run in runs]


class Backfill:
    """Both months of one phase's assets, launched as the UI does it."""

    def __init__(self, cluster, phase):
        keys = [
            {"path": ["orders", asset]} for asset in {"ingest": FRAMES, "train": TRAINING}[phase]
        ]
        answer = cluster.graphql(
            LAUNCH, backfill={"assetSelection": keys, "partitionNames": MONTHS}
        )
        assert "backfillId" in answer["launchPartitionBackfill"], answer
        self.cluster, self.id = cluster, answer["launchPartitionBackfill"]["backfillId"]

    def runs(self, status):
        runs = runs_tagged(self.cluster, "dagster/backfill", self.id)
        return [run for run in runs if run["status"] == status and TASK in run]

    def ending(self):
        status = self.cluster.graphql(STATUS, id=self.id)["partitionBackfillOrError"]["status"]
        return None if status == "REQUESTED" else status

    def wait_for_every_month(self):
        def done():
            return self.ending() or {run[PARTITION] for run in self.runs("SUCCESS")} == set(MONTHS)

        self.cluster.wait_for("a run for every month", done)
        assert {run[PARTITION] for run in self.runs("SUCCESS")} == set(MONTHS)


def worker_of(cluster, run):
    from celery import Celery

    with Celery(backend=cluster.environment["CELERY_RESULT_BACKEND"]) as app:
        return app.backend.get_task_meta(run[TASK])["worker"]


def test_backfills_finish_on_two_workers_and_when_one_is_killed(tmp_path):
    home = Home(tmp_path)
    for month in (1, 2):
        home.save(month, orders(month))
    operations = {"partition": "monthly", "settle_time": "0s", "automate": False}
    home.configure(split={"time_column": "placed"}, operations=operations)
    open_experiment(home.path, Request("orders"))  # settles the roles, and builds nothing

    with running(home.path) as cluster:
        for worker in WORKERS:
            cluster.start_worker(worker)
        # No run can read the source meanwhile, so one worker cannot be quick enough to do both.
        with locked(home.experiment.copies / "lock"):
            ingest = Backfill(cluster, "ingest")
            cluster.wait_for("two runs at once", lambda: len(ingest.runs("STARTED")) == 2)
            time.sleep(15)  # the daemon looks every 10 s, and must not take a busy worker for dead
            assert not ingest.runs("FAILURE")
        ingest.wait_for_every_month()
        assert {worker_of(cluster, run) for run in ingest.runs("SUCCESS")} == set(WORKERS)

        train = Backfill(cluster, "train")
        doomed = cluster.wait_for("training to start", lambda: train.runs("STARTED"))[0]
        victim = worker_of(cluster, doomed)
        cluster.kill(victim)
        assert not home.file("predictor", doomed[PARTITION]).manifest()
        train.wait_for_every_month()
        [retry] = [run for run in train.runs("SUCCESS") if run[PARTITION] == doomed[PARTITION]]
        assert doomed["id"] in [run["id"] for run in train.runs("FAILURE")]
        assert retry["parentRunId"]
        assert worker_of(cluster, retry) != victim

        # A command takes the workers' models as they are, and does the rest in its own process.
        before = home.files()
        result = cluster.ml4("backfill", "orders")
        assert result.returncode == 0, result.stderr
        assert {asset for asset, _ in home.rebuilt_since(before)} == {"predictions", "champion"}
        local = runs_tagged(cluster, "ml4/command", "true")
        assert {(run["status"], TASK in run) for run in local} == {("SUCCESS", False)}

        assert cluster.wait_for("ingest to end", ingest.ending) == "COMPLETED_SUCCESS"
        # Dagster calls it COMPLETED_FAILED if the retry ends just as the daemon is counting.
        assert cluster.wait_for("training to end", train.ending).startswith("COMPLETED")
