"""Related tables and questions in a home."""

import io
import shutil
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest
import yaml

import ml4_assets as ml4
from ml4_assets.operations.building.builder import Builder
from ml4_assets.operations.building.state import StoreState
from ml4_assets.operations.champion import load_model
from ml4_assets.operations.scoring.current import current_model, current_stamp
from tests.cli.homes import CHEAP, Home
from tests.shops import TABLES, asking, shop

ASK = ("--for-each", "customers", "--predict", "sum(sales.amount)", "--over", "7d")
SETTINGS = [
    word
    for section, keys in (CHEAP | {"related": {"max_features": 4, "windows": ["28d"]}}).items()
    for key, value in keys.items()
    for word in ("--set", f"{section}.{key}={value}")
]
JANUARY, FEBRUARY, MARCH = (f"2023-0{month}-01" for month in (1, 2, 3))


def write(home, tables):
    folder = home.path / "shop"
    folder.mkdir(parents=True, exist_ok=True)
    for name, frame in tables.items():
        frame.to_parquet(folder / f"{name}.parquet")
    return folder


def one_more(tables, when, customer=3):
    sale = {"customer_id": customer, "product_id": "p7", "amount": 900.0}
    sale = pd.DataFrame([sale]).assign(sold_at=pd.Timestamp(when))
    return {"sales": pd.concat([tables["sales"], sale], ignore_index=True)}


def scores(home, *arguments):
    return pd.read_csv(io.StringIO(home.ml4("predict", "orders", *arguments).stdout))


@pytest.fixture(scope="module")
def tables():
    return shop(n_customers=200, n_days=85)


@pytest.fixture(scope="module")
def template(tmp_path_factory, tables):
    home = Home(tmp_path_factory.mktemp("question"))
    with duckdb.connect(home.path / "orders.duckdb") as database:
        for name, frame in tables.items():
            database.from_df(frame).create(name)
    home.ml4("run", home.path / "orders.duckdb", *ASK, *SETTINGS)
    return home


@pytest.fixture
def asked(template, tmp_path):
    return Home(shutil.copytree(template.path, tmp_path / "home"))


def test_one_command_goes_from_a_database_to_a_champion(asked, tables):
    saved = yaml.safe_load((asked.path / "experiments" / "orders.yaml").read_text())
    assert saved["related"]["tables"] == TABLES
    assert asked.sql("SELECT count(*) FROM orders.table_sales") == [(str(len(tables["sales"])),)]
    passed = set(asked.sql("SELECT asset, name FROM orders.checks WHERE passed"))
    assert {("table_sales", "table_contract"), ("recipe", "future_blindness")} < passed
    assert "up to date" in asked.ml4("run", "orders").stderr

    in_python = ml4.fit(None, asked.experiment.cfg, tables=tables)
    assert load_model(asked.file("champion")).measures["holdout"] == pytest.approx(
        in_python.measures["holdout"]
    )
    found = scores(asked)
    assert set(found["customer_id"]) == set(tables["sales"]["customer_id"])
    assert (pd.to_datetime(found["date"]) > tables["sales"]["sold_at"].max()).all()
    assert found["prediction"].to_numpy() == pytest.approx(in_python.predict(found).to_numpy())
    assert asked.file("predictions").load().rows["prediction"].to_numpy() == pytest.approx(
        found["prediction"].to_numpy()
    )
    [(first,)] = asked.sql("SELECT min(row_id) FROM orders.scores")
    assert first == f"0 at {found['date'][0].replace(' ', 'T')}"
    for command in ("evaluate", "report", "explain"):
        asked.ml4(command, "orders")


def test_scoring_reads_the_newest_events_without_a_run(asked):
    before, stamp = scores(asked).set_index("customer_id"), current_stamp(asked.experiment)
    when = pd.Timestamp(before["date"][3]) - pd.Timedelta("1s")
    with duckdb.connect(asked.path / "orders.duckdb") as database:
        database.execute("INSERT INTO sales SELECT 3, 'p7', 90, ? FROM range(9)", [when])
    after = scores(asked).set_index("customer_id")
    assert after.index[(after["prediction"] - before["prediction"]).abs() > 1e-9].tolist() == [3]
    assert current_stamp(asked.experiment) != stamp
    served = current_model(asked.file("champion").load(), asked.experiment).predict(
        after.reset_index()
    )
    assert served.to_numpy() == pytest.approx(after["prediction"].to_numpy())


def test_a_key_that_repeats_fails_its_tables_check_and_the_champion_stays(asked):
    before = asked.files()
    with duckdb.connect(asked.path / "orders.duckdb") as database:
        database.execute("INSERT INTO products VALUES ('p1', 'toys')")
    assert "'product_id' of the table 'products' repeats" in (
        asked.ml4("run", "orders", status=1).stderr
    )
    assert ("table_products",) in asked.sql("SELECT asset FROM orders.checks WHERE NOT passed")
    assert not {asset for asset, _ in asked.rebuilt_since(before)} & {"predictor", "champion"}


def test_declared_keys_are_followed_whatever_their_names(empty, tables):
    empty.path.mkdir()
    with closing(sqlite3.connect(empty.path / "orders.sqlite")) as database:
        database.executescript(
            "CREATE TABLE customers (n INTEGER PRIMARY KEY, town TEXT);"
            "CREATE TABLE sales (buyer INTEGER REFERENCES customers, amount REAL, sold_at TEXT);"
            "CREATE TABLE notes (note TEXT); INSERT INTO notes VALUES ('apart');"
        )
        named = {"customers": {"customer_id": "n"}, "sales": {"customer_id": "buyer"}}
        for name, columns in named.items():
            frame = tables[name].rename(columns=columns).drop(columns="product_id", errors="ignore")
            frame.to_sql(name, database, if_exists="append", index=False)
    empty.ml4("run", empty.path / "orders.sqlite", *ASK, *SETTINGS)
    found = empty.experiment.cfg.related.tables
    assert {name: table.links for name, table in found.items()} == {
        "customers": {},
        "sales": {"buyer": "customers"},
    }
    empty.ml4("predict", "orders", "--into", "next_week")
    with closing(sqlite3.connect(empty.path / "orders.sqlite")) as database:
        assert len(pd.read_sql("SELECT n, date, prediction FROM next_week", database)) > 50


def test_a_wrong_question_is_refused_before_anything_is_written(empty, tables):
    folder = write(empty, tables)
    (folder / "notes.json").write_text('{\n"exported": "by hand"\n}')
    said = empty.ml4("run", folder, "--for-each", "customer", *ASK[2:], status=2).stderr
    assert "Did you mean 'customers'" in said
    assert "'notes.json' is left out" in said
    assert "Set all three" in empty.ml4("run", folder, *ASK[:2], status=2).stderr
    assert not (empty.path / "experiments").exists()


def test_an_event_reaches_its_own_window_and_later_ones_alone(empty, tables):
    """The rows are a file of their own here, with the tables beside it."""
    write(empty, tables | {"rows": ml4.question_rows(tables, asking(over="7d"))})
    empty.configure(
        source={"path": "shop/rows.parquet"},
        data={"target_column": "outcome"},
        split={"time_column": "date"},
        related={"tables": TABLES, "links": {"customer_id": "customers"}, "max_features": 4},
        operations={"partition": "monthly"},
    )
    empty.ml4("run", "orders")
    empty.ml4("backfill", "orders", "--jobs", 1)

    def retrained(changed):
        write(empty, changed)
        experiment = empty.experiment
        list(Builder(experiment).catch_up("holdout_split", MARCH))
        state = StoreState(experiment)
        return [key for key in (JANUARY, FEBRUARY, MARCH) if not state.current("predictor", key)]

    newcomer = pd.DataFrame({"customer_id": [999], "town": ["Ely"]})
    grown = {"customers": pd.concat([newcomer, tables["customers"]])}
    assert retrained(grown | one_more(tables, "2023-04-02", customer=999)) == []
    assert retrained({"sales": tables["sales"][::-1]}) == []
    assert retrained({"products": tables["products"].assign(department="x")}) == [
        JANUARY,
        FEBRUARY,
        MARCH,
    ]
    assert retrained(tables | one_more(tables, "2023-02-10")) == [FEBRUARY, MARCH]

    issued, before = empty.sql("FROM orders.scores ORDER BY ALL"), empty.files()
    empty.ml4("backfill", "orders", "--jobs", 1)
    rebuilt = empty.rebuilt_since(before)
    assert {key for asset, key in rebuilt if asset == "predictor"} == {FEBRUARY, MARCH}
    assert issued == empty.sql("FROM orders.scores ORDER BY ALL") != []
    assert empty.file("predictions", MARCH).require().facts["forward.r2"] > 0
    assert "customer_id" in empty.file("predictions", MARCH).load().rows
