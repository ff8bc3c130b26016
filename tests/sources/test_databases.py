import sqlite3
from contextlib import closing

import duckdb
import pytest
from sqlalchemy.dialects import registry

from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.operations.source import polling
from ml4_assets.operations.source.scan import scan
from ml4_assets.sources.databases import alchemy, sqlite
from ml4_assets.sources.opening import beside
from ml4_assets.sources.reader import read_table
from tests.sources.databases import AnyDatabase, Db, amounts, told

# A database that we know nothing of, but for SQLAlchemy's driver.
registry.register("other", "sqlalchemy.dialects.sqlite.pysqlite", "SQLiteDialect_pysqlite")


@pytest.fixture
def db(request, tmp_path, monkeypatch):
    kind, path = getattr(request, "param", "sqlite"), tmp_path / "my shop.db"
    with closing((duckdb if kind == "duckdb" else sqlite3).connect(path)) as database:
        database.execute("VACUUM")
    monkeypatch.setenv("SHOP_URL", f"{kind}:///{path}")
    if kind == "other":  # which, unlike SQLite, has dates
        monkeypatch.setattr(alchemy.Alchemy, "day", sqlite.SQLite.day, raising=False)
        monkeypatch.setattr(alchemy.Alchemy, "midnight", sqlite.SQLite.midnight)
    return Db(kind)


@pytest.mark.parametrize("db", ["sqlite", "duckdb", "other"], indirect=True)
class TestFiles(AnyDatabase):
    pass


@pytest.mark.parametrize("batch_rows", [1, 2, 100])
@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_sqlite_cells_of_any_type_keep_their_values(tmp_path, monkeypatch, batch_rows, journal):
    monkeypatch.setattr(sqlite, "_ROWS", batch_rows)
    columns = {
        "late": [None, None, 0.1 + 0.2, 1e-30],
        "blank": [1234.56789012, 2, "", 4],
        "code": [2**53 + 1, 17, 2.5, "V57"],
        "id": [1, 2, 3, 2**63 - 1],
    }
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        database.execute(f"PRAGMA journal_mode = {journal}")
        database.execute("CREATE TABLE t (late REAL, blank REAL, code, id INTEGER)")
        database.executemany(
            "INSERT INTO t VALUES (?, ?, ?, ?)", zip(*columns.values(), strict=True)
        )
        database.commit()
        found = read_table(tmp_path / "t.db")
    assert found.astype(object).where(found.notna(), None).to_dict("list") == columns | {
        "blank": [1234.56789012, 2, None, 4],
        "code": [str(2**53 + 1), "17", "2.5", "V57"],
    }


def test_sqlite_times_in_any_spelling_reach_their_windows(db, tmp_path):
    db.with_orders()
    days = ["2024-02-29T23:00:00-05:00", "2024-02-31", "20240105"]
    db.run(*(f"INSERT INTO orders VALUES (9, '{d}', {n}, 'no')" for n, d in enumerate(days, 7)))
    scan(experiment := db.experiment(tmp_path))
    assert amounts(experiment) == [[1.5, 9], [2.5, 3.5], [7]]


def test_duckdb_types_keep_their_values(tmp_path):
    key = "5c002a03-368d-4cf9-bab6-5b73804cfe72"
    cells = {
        f"{2**127 - 1}::HUGEINT": str(2**127 - 1),
        f"{2**53 + 1}::DECIMAL(38, 0)": 2**53 + 1,
        "1.10::DECIMAL(9, 2)": 1.1,
        f"'{key}'::UUID": key,
        """'{"a": 1}'::JSON""": '{"a": 1}',
    }
    duckdb.connect(tmp_path / "t.duckdb").close()
    found = read_table(tmp_path / "t.duckdb", query=f"SELECT {', '.join(cells)}")
    assert found.iloc[0].tolist() == list(cells.values())


def test_another_table_of_a_file_lies_beside_the_first(db, tmp_path):
    db.run("CREATE TABLE a AS SELECT 1 AS n", "CREATE TABLE b AS SELECT 2 AS n")
    other = beside(Location(path=str(tmp_path / "my shop.db"), table="a"), "b")
    assert read_table(other)["n"].tolist() == [2]


def test_a_table_that_never_rests_is_read_in_the_end(tmp_path, monkeypatch):
    def poll(stamp, expected=None):
        return polling.poll(tmp_path / "seen", stamp, 11, lambda: f"read {stamp}", expected)

    start, results = polling.time.time(), []
    for tick in range(40):
        monkeypatch.setattr(polling.time, "time", lambda tick=tick: start + 10 * tick)
        results.append(poll(str(tick)))
    assert results == ["read 0"] * 34 + ["read 34"] * 6
    assert poll("39", expected="another result") == "read 39"


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("", "SHOP_URL is not set"),
        ("host=127.0.0.1 password=hunter2", "no SQLAlchemy URL"),
        ("postgresql://me:hunter2@127.0.0.1:hunter2/shop", "no SQLAlchemy URL"),
        ("nosuch://me:hunter2@127.0.0.1/shop", "driver for nosuch"),
        ("oracle+cx_oracle://me:hunter2@127.0.0.1/shop", "cx_Oracle"),
        ("other://me:hunter2@127.0.0.1/shop?token=hunter2", "Cannot open env:SHOP_URL"),
        ("sqlite:///hunter2.db", "names no file"),
    ],
)
def test_a_wrong_url_is_explained_and_never_shown(url, message, monkeypatch):
    monkeypatch.setenv("SHOP_URL", url)
    with pytest.raises(InputError, match=message) as caught:
        read_table(Location(url_env="SHOP_URL", table="orders"))
    assert "hunter2" not in told(caught.value)
