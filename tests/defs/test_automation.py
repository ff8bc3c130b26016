"""The sensors, ticked by hand as the daemon would."""

import subprocess
import sys

import dagster as dg
import pytest

import ml4_assets as ml4
from ml4_assets.defs import sensors
from ml4_assets.defs.launch import instance_of
from ml4_assets.defs.runs import COMMAND_TAG
from ml4_assets.operations import windows
from ml4_assets.operations.building import schedule
from tests.cli.homes import APRIL, FEBRUARY, FRAMES, JANUARY, MARCH, orders
from tests.defs import launching
from tests.defs.launching import materialise


def tick(home, sensor="orders_source"):
    return launching.tick(ml4.build_definitions(home.path), instance_of(home.path), sensor)


def run_until_idle(home):
    launched = launching.run_until_idle(ml4.build_definitions(home.path), instance_of(home.path))
    tick(home, "orders_alerts")
    return launched


def test_a_touched_file_rebuilds_nothing_and_a_new_month_yields_a_model(monthly):
    (monthly.path / "in" / "2.csv").touch()
    assert run_until_idle(monthly) == []
    monthly.save(4, orders(4))
    assert run_until_idle(monthly) == [
        ("ingest", APRIL),
        ("train", APRIL),
        ("score", APRIL),
        ("promote", None),
    ]
    assert monthly.file("champion").require().inputs["model"] == APRIL


@pytest.mark.parametrize(
    ("operations", "reason"), [({"settle_time": "1h"}, "settle"), ({"automate": False}, "is off")]
)
def test_the_sensor_holds_back(monthly, operations, reason):
    monthly.configure(operations=operations)
    monthly.save(4, orders(4))
    assert reason in tick(monthly).skip_message


def test_the_sensor_waits_for_a_live_run_but_not_for_a_killed_command(monthly):
    monthly.save(4, orders(4))
    instance, tags = instance_of(monthly.path), {"ml4/experiment": "orders"}
    of_a_command = {**tags, COMMAND_TAG: "true", "dagster/max_retries": "0"}
    killed = instance.add_run(dg.DagsterRun("job", tags=of_a_command))
    assert tick(monthly).run_requests
    assert instance.get_run_by_id(killed.run_id).is_failure
    instance.add_run(dg.DagsterRun("job", tags=tags))
    assert "in progress" in tick(monthly).skip_message


def requested_run(home):
    """Put the run that the sensor asks for on record, as the daemon would before it starts."""
    [request] = tick(home).run_requests
    tags = {**request.tags, "ml4/experiment": "orders", "dagster/max_retries": "0"}
    return instance_of(home.path).add_run(dg.DagsterRun(request.job_name, tags=tags))


def test_work_that_a_dead_or_terminated_run_left_is_alerted_and_tried_again(
    monthly, webhook, monkeypatch
):
    monthly.save(4, orders(4))
    instance, run = instance_of(monthly.path), requested_run(monthly)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        started = dg.DagsterEvent("PIPELINE_START", run.job_name, pid=process.pid)
        instance.report_dagster_event(started, run.run_id)
        assert "in progress" in tick(monthly).skip_message
        process.kill()
    assert "tried again in 1 min. Its process was killed" in tick(monthly).skip_message
    monkeypatch.setattr(sensors, "_PAUSE_MINUTES", (0, 10))
    instance.report_run_canceled(requested_run(monthly))
    assert "tried again in 10 min. The run was terminated" in tick(monthly).skip_message
    monkeypatch.setattr(sensors, "_PAUSE_MINUTES", (0,))
    assert ("promote", None) in run_until_idle(monthly)
    titles = [alert["title"].partition(": ")[2] for alert in webhook.alerts]
    assert (titles.count("a run failed"), titles.count("a run was terminated")) == (1, 1)


def test_an_override_on_one_month_gives_way_to_the_next_month(monthly):
    overrides = {"data": {"drop_columns": ["weight"]}}
    assert materialise(monthly, FRAMES, FEBRUARY, overrides=overrides).success
    assert "as the launchpad built it" in tick(monthly).skip_message
    monthly.save(4, orders(4))
    assert ("ingest", FEBRUARY) in run_until_idle(monthly)
    assert monthly.file("champion").require().inputs["model"] == APRIL


def test_a_longer_training_window_waits_until_it_closes(monthly, monkeypatch):
    monthly.configure(operations={"retrain": "quarterly"})
    monkeypatch.setattr(schedule, "now", lambda: windows.datetime(2024, 3, 30))
    assert not [request for request in tick(monthly).run_requests if "train" in request.job_name]
    assert monthly.experiment.stored_keys("predictor") == [JANUARY]
    monkeypatch.undo()
    assert [request.partition_key for request in tick(monthly).run_requests] == [JANUARY]


def test_automation_leaves_a_launchpad_run_alone(home):
    home.configure(operations={"settle_time": "0s"})
    materialise(home, ["holdout_split"], overrides={"split": {"holdout_fraction": 0.5}})
    assert run_until_idle(home) == []


@pytest.mark.parametrize(
    ("spoil", "check"),
    [
        (lambda frame: frame.drop(columns="weight"), "schema_contract"),
        (lambda frame: frame.assign(weight=(frame["returned"] == "yes") * 1), "target_leak"),
    ],
)
def test_a_bad_month_sends_one_alert_and_catches_up_once_mended(monthly, webhook, spoil, check):
    monthly.save(4, spoil(orders(4)))
    assert run_until_idle(monthly) == [("ingest", APRIL)]
    assert f"{APRIL} failed {check}, and waits" in tick(monthly).skip_message
    monthly.ml4("backfill", "orders", status=1)
    assert run_until_idle(monthly) == []
    [alert] = (alert for alert in webhook.alerts if APRIL in alert["title"])
    assert alert["title"] == f"orders, partition {APRIL}: {check} failed"
    assert "Columns: 'weight'" in alert["message"]
    assert instance_of(monthly.path).has_run(alert["message"].rpartition(":3000/runs/")[2])
    monthly.save(4, orders(4))
    assert ("train", APRIL) in run_until_idle(monthly)
    assert not any(
        b"s3cr3t" in path.read_bytes() for path in monthly.path.rglob("*") if path.is_file()
    )


def test_warnings_and_failed_runs_are_sent_once_the_target_is_up(monthly, webhook):
    webhook.is_up = False
    frame = orders(3).astype({"price": object})
    frame.loc[5, "price"] = "ask"
    monthly.save(3, frame)
    materialise(monthly, ["raw_frame"], MARCH)
    materialise(monthly, ["holdout_split"], MARCH, overrides={"typo": {}})
    assert "0 alerts" not in tick(monthly, "orders_alerts").skip_message
    webhook.is_up = True
    for _ in range(2):
        assert tick(monthly, "orders_alerts").skip_message.startswith("0 alerts")
    titles = [alert["title"].partition(": ")[2] for alert in webhook.alerts]
    assert (titles.count("a run failed"), titles.count("schema_contract warns")) == (1, 1)


def test_a_file_with_no_times_stops_automation_with_one_alert(monthly, webhook):
    monthly.save(2, orders(2).drop(columns="placed"))
    for _ in range(2):
        with pytest.raises(dg.Failure, match=r"2\.csv"):
            tick(monthly)
        tick(monthly, "orders_alerts")
    assert [alert["title"] for alert in webhook.alerts].count("orders: automation has stopped") == 1
    assert monthly.file("cleaned_frame", FEBRUARY).require().n_rows == 200


def test_a_malformed_url_is_reported_without_being_shown(home, monkeypatch):
    monkeypatch.setenv("ML4_ALERT_URLS", "nonsense://s3cr3t")
    home.file("champion").path.unlink()
    printed = home.ml4("run", "orders").stderr
    assert ("URL 1 in ML4_ALERT_URLS" in printed, "s3cr3t" in printed) == (True, False)
