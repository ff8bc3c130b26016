"""The sensors, ticked by hand as the daemon would."""

import dagster as dg
import pytest

import ml4_assets as ml4
from ml4_assets.defs.launch import instance_of
from ml4_assets.defs.runs import COMMAND_TAG
from ml4_assets.operations import windows
from ml4_assets.operations.building import schedule
from tests.cli.homes import APRIL, FEBRUARY, JANUARY, MARCH, orders
from tests.defs.launching import materialise


def tick(home, sensor="orders_source"):
    definitions = ml4.build_definitions(home.path)
    context = dg.build_sensor_context(
        instance_of(home.path), definitions=definitions, resources=definitions.resources
    )
    return definitions.resolve_sensor_def(sensor).evaluate_tick(context)


def run_until_idle(home):
    launched, definitions = [], ml4.build_definitions(home.path)
    while requests := tick(home).run_requests:
        for request in requests:
            launched.append((request.job_name.removeprefix("orders_"), request.partition_key))
            definitions.resolve_job_def(request.job_name).execute_in_process(
                instance=instance_of(home.path),
                asset_selection=request.asset_selection,
                tags=request.tags,
                raise_on_error=False,
            )
    tick(home, "ml4_alerts")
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
    assert monthly.slot("champion").require().inputs["model"] == APRIL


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
    killed = instance.add_run(dg.DagsterRun("job", tags={**tags, COMMAND_TAG: "true"}))
    assert tick(monthly).run_requests
    assert instance.get_run_by_id(killed.run_id).is_failure
    instance.add_run(dg.DagsterRun("job", tags=tags))
    assert "in progress" in tick(monthly).skip_message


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
    assert "0 alerts" not in tick(monthly, "ml4_alerts").skip_message
    webhook.is_up = True
    for _ in range(2):
        assert tick(monthly, "ml4_alerts").skip_message.startswith("0 alerts")
    titles = [alert["title"].partition(": ")[2] for alert in webhook.alerts]
    assert (titles.count("a run failed"), titles.count("schema_contract warns")) == (1, 1)


def test_a_file_with_no_times_stops_automation_with_one_alert(monthly, webhook):
    monthly.save(2, orders(2).drop(columns="placed"))
    for _ in range(2):
        with pytest.raises(dg.Failure, match=r"2\.csv"):
            tick(monthly)
        tick(monthly, "ml4_alerts")
    assert [alert["title"] for alert in webhook.alerts].count("orders: automation has stopped") == 1
    assert monthly.slot("cleaned_frame", FEBRUARY).require().n_rows == 200


def test_a_malformed_url_is_reported_without_being_shown(home, monkeypatch):
    monkeypatch.setenv("ML4_ALERT_URLS", "nonsense://s3cr3t")
    home.slot("champion").path.unlink()
    printed = home.ml4("run", "orders").stderr
    assert ("URL 1 in ML4_ALERT_URLS" in printed, "s3cr3t" in printed) == (True, False)
