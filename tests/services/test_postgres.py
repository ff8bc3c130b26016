import os
import shutil
import subprocess
import tempfile
import time
import uuid
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pyarrow as pa
import pytest

import ml4_assets as ml4
from ml4_assets.config import Ml4Config
from ml4_assets.defs.launch import instance_of
from ml4_assets.errors import InputError
from ml4_assets.operations.source.scan import scan
from ml4_assets.sources.databases.database import Database
from ml4_assets.sources.databases.writing import write_rows
from ml4_assets.sources.opening import list_tables
from ml4_assets.sources.reader import read_batches, read_table
from tests.cli.homes import FEBRUARY, Home, orders
from tests.defs.launching import materialise, run_until_idle
from tests.services.cluster import free_ports, postgres_program
from tests.sources.databases import ADDRESS, AnyDatabase, Db, amounts, scores, told

pytestmark = pytest.mark.services
PASSWORD = "hunter2 '@/%"


@pytest.fixture(scope="module")
def url():
    [port], user = free_ports(1), "postgres" if os.geteuid() == 0 else None

    def run(program, *arguments):
        command = [postgres_program(program), "-D", data, *arguments]
        subprocess.run(command, check=True, cwd="/", user=user, stdout=subprocess.DEVNULL)

    with tempfile.TemporaryDirectory() as scratch:
        data, secret = Path(scratch) / "data", Path(scratch) / "password"
        secret.write_text(PASSWORD)
        if user:
            shutil.chown(scratch, user)
        run("initdb", "-U", "ml4", "-A", "password", "--pwfile", secret, "-E", "UTF8", "--no-sync")
        run("pg_ctl", "start", "-o", f"-h 127.0.0.1 -p {port} -k '' -F -c timezone=Asia/Tokyo")
        try:
            yield f"postgresql://ml4:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


class Server(Db):
    def wait_for_counts(self, n_inserted):
        counted = "SELECT n_tup_ins FROM pg_stat_user_tables WHERE relname = 'orders'"
        deadline = time.monotonic() + 60
        while self.rows(counted) != [(n_inserted,)]:
            assert time.monotonic() < deadline


@pytest.fixture
def db(url, monkeypatch):
    monkeypatch.setenv("SHOP_URL", url)
    server = Server("postgresql")
    server.run("DROP SCHEMA IF EXISTS public, other CASCADE", "CREATE SCHEMA public")
    return server


class TestPostgreSQL(AnyDatabase):
    pass


def test_types_keep_their_values(db):
    db.run("CREATE TYPE mood AS ENUM ('calm')", "CREATE DOMAIN price AS numeric(9, 2)")
    key = str(uuid.uuid4())
    cells = {
        "1.234::numeric": 1.234,
        "12.5::price": 12.5,
        "12.5::money": 12.5,
        f"{2**53 + 1}::numeric(20, 0)": 2**53 + 1,
        f"{10**25 + 1}::numeric": str(10**25 + 1),
        f"'{key}'::uuid": key,
        """'{"a": 1}'::jsonb""": '{"a": 1}',
        "'calm'::mood": "calm",
        "'10.1.2.3'::inet": "10.1.2.3",
        "'ab'::char(4)": "ab",
        "ARRAY['a', 'b']": "a|b",
        "int4range(1, 2)": "[1,2)",
        "'2024-01-02'::date": datetime(2024, 1, 2),
        "true": True,
    }
    query = "SELECT " + ", ".join(f"{cell} AS c{at}" for at, cell in enumerate(cells))
    assert read_table(db.at(query=query)).iloc[0].tolist() == list(cells.values())
    query = "SELECT 'NaN'::numeric a, 'infinity'::date b, '-infinity'::timestamptz c, NULL::uuid d"
    with pytest.warns(UserWarning, match="outside the years"):
        assert read_table(db.at(query=query)).isna().all(axis=None)


def test_zoned_times_fall_into_windows_by_utc_whatever_the_servers_zone(db, tmp_path):
    db.run(
        "CREATE TABLE orders (day timestamptz, amount numeric, paid text)",
        "INSERT INTO orders VALUES ('2024-02-01 08:00+09', 1, 'no'), "
        "('2024-02-01 09:00+09', 2, 'no'), ('infinity', 3, 'no')",
    )
    scan(experiment := db.experiment(tmp_path))
    assert amounts(experiment) == [[1], [2], []]
    times = pd.to_datetime(read_table(db.at(query="SELECT min(day) FROM orders"))["min"], utc=True)
    assert times[0] == pd.Timestamp("2024-01-31 23:00Z")


def test_other_schemas_and_uuid_keys_serve(db):
    db.run("CREATE SCHEMA other", "CREATE TABLE other.t AS SELECT gen_random_uuid() AS id")
    ids = read_table(db.at(table="other.t"))["id"].tolist()
    write_rows(ADDRESS, "other.s", scores(ids, 0.5), Database(ADDRESS, "other.t").key_types())
    assert db.rows("SELECT count(*) FROM other.s JOIN other.t USING (id)") == [(1,)]
    assert list(list_tables(db.at())) == ["other.s", "other.t"]


def test_ids_are_written_whole_into_a_column_of_fixed_width(db):
    db.run('CREATE TABLE s (id char(4), "pro""ba %s" float8)')
    write_rows(ADDRESS, "s", scores(["AB12"], 0.5), {})
    assert db.rows("SELECT id::text FROM s") == [("AB12",)]
    with pytest.raises(InputError, match="too long"):
        write_rows(ADDRESS, "s", scores(["AB123"], 0.5), {})


def test_a_correction_under_a_view_moves_its_stamp(db):
    db.with_orders()
    db.run("CREATE VIEW v AS SELECT * FROM orders")
    db.wait_for_counts(4)
    before, deadline = Database(ADDRESS, "v").stamp(), time.monotonic() + 60
    db.run("CREATE TABLE unrelated AS SELECT 1")
    assert Database(ADDRESS, "v").stamp() == before
    db.run("UPDATE orders SET amount = 0 WHERE id = 2")
    while Database(ADDRESS, "v").stamp() == before:
        assert time.monotonic() < deadline


def test_a_wrong_password_loses_nothing_and_is_not_shown(db, url, tmp_path, monkeypatch):
    db.with_orders()
    scan(experiment := db.experiment(tmp_path))
    monkeypatch.setenv("SHOP_URL", url.replace("hunter2", "hunter3"))
    with pytest.raises(InputError, match=r"password authentication failed.*SHOP_URL") as caught:
        scan(experiment)
    assert "hunter" not in told(caught.value)
    assert amounts(experiment) == [[1.5], [2.5, 3.5], []]
    assert not any(
        b"hunter" in file.read_bytes() for file in tmp_path.rglob("*.*") if file.is_file()
    )


def test_a_connection_that_is_lost_midway_is_an_error_and_no_shorter_table(db):
    query = "SELECT generate_series(1, 3000000) AS n, repeat('x', 50) AS t"
    batches = read_batches(db.at(query=query), Ml4Config())
    next(batches)
    db.rows(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE application_name = 'ml4' AND pid <> pg_backend_pid()"
    )
    with pytest.raises(InputError, match=r"Cannot read env:SHOP_URL.*connection") as caught:
        list(batches)
    assert "hunter" not in told(caught.value)


def test_the_daemon_follows_a_table_and_its_events_show_no_secret(db, url, tmp_path, monkeypatch):
    def add(month):
        rows = pa.table(orders(month, 400).assign(id=range(1000 * month, 1000 * month + 400)))
        write_rows(ADDRESS, "orders", rows.to_reader(), {}, append=True)
        db.wait_for_counts(400 * month)

    monkeypatch.delenv("ML4_ALERT_URLS", raising=False)
    add(1)
    home, source = Home(tmp_path), {"path": None, "url_env": "SHOP_URL", "table": "orders"}
    operations = {"partition": "monthly", "settle_time": "0s"}
    data, split = {"id_column": "id"}, {"time_column": "placed"}
    home.configure(source=source, data=data, split=split, operations=operations)
    home.ml4("run", "orders")
    add(2)
    launched = run_until_idle(ml4.build_definitions(tmp_path), instance_of(tmp_path))
    assert [partition for job, partition in launched if job == "ingest"] == [FEBRUARY]
    home.ml4("predict", "orders", "env:SHOP_URL", "--into", "scores", "--keep", "placed")
    assert db.rows("SELECT count(*) FROM scores JOIN orders USING (id, placed)") == [(800,)]

    monkeypatch.setenv("SHOP_URL", url.replace("hunter2", "hunter3"))
    result = materialise(home, ["raw_frame"], FEBRUARY)
    events = str(instance_of(tmp_path).all_logs(result.run_id))
    assert (result.success, "authentication failed" in events) == (False, True)
    assert "hunter" not in events
    assert home.sql("SELECT count(*) FROM orders.raw_frame") == [("800",)]
