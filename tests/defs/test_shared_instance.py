"""Commands and the sensor in a home whose runs are kept on a server, or go to workers."""

import shutil
import socket

import dagster as dg
import pytest

from ml4_assets.defs.launch import dagster_home, findable, instance_of
from ml4_assets.defs.runs import is_busy
from ml4_assets.errors import InputError, Ml4Error
from tests.services.cluster import SETTINGS


@pytest.fixture
def scaled_out(tmp_path):
    pytest.importorskip("dagster_postgres")
    (tmp_path / "dagster_home").mkdir()
    shutil.copy(SETTINGS, tmp_path / "dagster_home")
    return tmp_path


def test_the_settings_hold_whatever_the_home_is_called(tmp_path, monkeypatch):
    home = tmp_path / "a [home]"
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("DAGSTER_HOME", str(findable(dagster_home(home))))
    commands, servers = instance_of(home), dg.DagsterInstance.get()
    for instance in (commands, servers):
        assert (instance.telemetry_enabled, instance.run_retries_max_retries) == (False, 2)
    assert servers.has_run(commands.add_run(dg.DagsterRun("job")).run_id)


def test_an_unset_variable_is_named(scaled_out, monkeypatch):
    monkeypatch.delenv("ML4_POSTGRES_URL", raising=False)
    with pytest.raises(InputError, match="ML4_POSTGRES_URL"):
        instance_of(scaled_out)


def test_a_server_that_is_down_is_named_and_its_password_is_not(scaled_out, monkeypatch, caplog):
    monkeypatch.setattr("dagster_postgres.utils.calculate_delay", lambda **_: 0)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql+psycopg2://ml4:hunter2@127.0.0.1:{deaf.getsockname()[1]}/postgres"
        monkeypatch.setenv("ML4_POSTGRES_URL", url)
        with pytest.raises(Ml4Error, match=r"PostgreSQL server.*127\.0\.0\.1") as caught:
            instance_of(scaled_out)
    assert "hunter2" not in str(caught.value) + caplog.text


def test_a_library_that_the_settings_need_is_named(tmp_path):
    (tmp_path / "dagster_home").mkdir()
    storage = "storage: {custom: {module: not_installed, class: Storage}}"
    (tmp_path / "dagster_home" / "dagster.yaml").write_text(storage)
    with pytest.raises(InputError, match=r"needs not_installed.*\[celery\]"):
        instance_of(tmp_path)


def test_the_sensor_leaves_a_dead_workers_run_to_its_retry(tmp_path):
    instance = instance_of(tmp_path)
    run = instance.add_run(dg.DagsterRun("job", tags={"ml4/experiment": "orders"}))
    instance.report_run_failed(run, "Its worker has stopped.")
    assert is_busy(instance, "orders")
    assert not is_busy(instance, "other")
    instance.add_run_tags(run.run_id, {"dagster/auto_retry_run_id": "a run that has ended"})
    assert not is_busy(instance, "orders")
