"""What every kind of database must do. Each test module supplies the fixture `db`."""

import traceback
from dataclasses import dataclass
from datetime import date, datetime

import pyarrow as pa
import pytest

from ml4_assets.config import Ml4Config
from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source import polling
from ml4_assets.operations.source.scan import UnsettledError, scan
from ml4_assets.operations.source.scanned import ScannedSource
from ml4_assets.sources.databases.address import Address
from ml4_assets.sources.databases.database import Database
from ml4_assets.sources.databases.engine import ForeignKey, TableInfo
from ml4_assets.sources.databases.writing import write_rows
from ml4_assets.sources.opening import list_tables
from ml4_assets.sources.reader import read, read_table

JANUARY, FEBRUARY, MARCH = "2024-01-01", "2024-02-01", "2024-03-01"
ADDRESS = Address("SHOP_URL")


@dataclass
class Db:
    kind: str

    def run(self, *statements):
        with ADDRESS.connected(writing=True) as engine:
            for statement in statements:
                engine.execute(statement)
            engine.commit()

    def rows(self, query):
        with ADDRESS.connected() as engine:
            return engine.rows(query)

    def at(self, **keys):
        return Location(url_env="SHOP_URL", **keys)

    def wait_for_counts(self, n_inserted):
        """Only a server counts its writes, and a moment after they are done."""

    def with_orders(self):
        self.run(
            "CREATE TABLE orders (id BIGINT, day TIMESTAMP, amount DOUBLE PRECISION, paid TEXT)",
            "INSERT INTO orders VALUES (9007199254740993, '2024-01-31 23:59:59', 1.5, 'no'), "
            "(2, '2024-02-01 00:00:00', 2.5, NULL), (3, '2024-02-09 00:00:00', 3.5, 'yes'), "
            "(4, NULL, 4.5, 'no')",
        )

    def experiment(self, home):
        cfg = Ml4Config(
            source={"url_env": "SHOP_URL", "table": "orders"},
            data={"target_column": "paid", "num_features": ["amount"], "date_columns": ["day"]},
            split={"time_column": "day"},
            operations={"partition": "monthly", "first_partition": date(2024, 1, 1)},
        )
        return Experiment(home, "shop", cfg)


def told(error):
    """Return all that a log could show of an error, with the causes that Python would hide."""
    earlier = error.__cause__ or error.__context__
    return "".join(traceback.format_exception_only(error)) + (told(earlier) if earlier else "")


def amounts(experiment):
    source = ScannedSource(experiment)
    found = {key: source.rows(key).get("amount", []) for key in (JANUARY, FEBRUARY, MARCH)}
    return [sorted(column) for column in found.values()]


def scores(ids, value):
    table = pa.table({"id": pa.array(ids, pa.string()), 'pro"ba %s': [value] * len(ids)})
    return table.to_reader(max_chunksize=1)


class AnyDatabase:
    def test_a_table_or_a_query_gives_its_values(self, db):
        db.with_orders()
        first = [2**53 + 1, datetime(2024, 1, 31, 23, 59, 59), 1.5, "no"]
        assert read_table(db.at(table="Orders")).iloc[0].tolist() == first
        query = "SELECT id, ':a 5%' AS t FROM orders WHERE paid LIKE 'y%'; -- only those"
        assert read_table(db.at(query=query)).to_numpy().tolist() == [[3, ":a 5%"]]
        assert list(read(db.at(), Ml4Config(), ["Amount"]).frame()) == ["Amount"]
        assert read_table(db.at(query="SELECT * FROM orders WHERE id < 0")).shape == (0, 4)

    def test_names_are_never_sql(self, db):
        db.run('CREATE TABLE "a.b""; --" ("t.from" INT, "5% :x" INT)')
        db.run('INSERT INTO "a.b""; --" VALUES (1, 2)')
        assert read_table(db.at(table='a.b"; --')).to_dict("list") == {"t.from": [1], "5% :x": [2]}
        with pytest.raises(InputError, match=r"no table 'x; DROP TABLE y'. It holds 'a\.b"):
            read_table(db.at(table="x; DROP TABLE y"))

    def test_a_query_changes_nothing(self, db):
        db.with_orders()
        with pytest.raises(InputError, match="one SELECT"):
            read_table(db.at(query="DELETE FROM orders RETURNING id"))
        assert db.rows("SELECT count(*) FROM orders") == [(4,)]

    def test_tables_are_listed_with_their_keys(self, db):
        db.run(
            "CREATE TABLE homes (id INT PRIMARY KEY)",
            "CREATE TABLE sales (n INT, home INT REFERENCES homes (id), PRIMARY KEY (home, n))",
        )
        link = ForeignKey(("home",), "homes", ("id",))
        assert list_tables(db.at()) == {
            "homes": TableInfo(("id",), ("id",)),
            "sales": TableInfo(("n", "home"), ("home", "n"), (link,)),
        }

    def test_only_the_windows_that_changed_are_read_again(self, db, tmp_path, monkeypatch):
        db.with_orders()
        scan(experiment := db.experiment(tmp_path))
        assert amounts(experiment) == [[1.5], [2.5, 3.5], []]
        assert "1 rows with no time are left out." in ScannedSource(experiment).left_out()
        read_again, blocks = [], Database.blocks
        monkeypatch.setattr(
            Database,
            "blocks",
            lambda self, w: read_again.append(self.part.title) or blocks(self, w),
        )
        db.run("UPDATE orders SET amount = 6 - amount WHERE id IN (2, 3)")
        db.run("INSERT INTO orders VALUES (5, '2024-03-02 00:00:00', 5.5, 'no')")
        scan(experiment)
        assert read_again == [f"from {FEBRUARY}", f"from {MARCH}"]
        db.run("DELETE FROM orders WHERE amount = 1.5")
        scan(experiment)
        assert (len(read_again), amounts(experiment)) == (2, [[], [2.5, 3.5], [5.5]])

    def test_a_reload_under_way_is_not_taken_for_the_table(self, db):
        db.with_orders()
        [part] = Database(ADDRESS, "orders").parts(None, apart=False)
        db.run("DELETE FROM orders WHERE id = 2")
        with pytest.raises(UnsettledError):
            read_table(part)

    def test_labels_may_be_another_table_of_the_sources_database(self, db, tmp_path):
        db.with_orders()
        db.run("CREATE TABLE late AS SELECT 2 AS id, 'yes' AS paid")
        cfg = db.experiment(tmp_path).cfg.updated(data={"id_column": "id"})
        only_3 = "SELECT 3 AS id, 'no' AS paid"
        for labels, paid in (
            ({"table": "late"}, ["yes", "yes"]),
            ({"query": only_3}, [None, "no"]),
        ):
            scan(experiment := Experiment(tmp_path, "shop", cfg.updated(source={"labels": labels})))
            assert ScannedSource(experiment).rows(FEBRUARY)["paid"].tolist() == paid

    def test_a_table_that_has_gone_loses_no_rows(self, db, tmp_path):
        db.with_orders()
        scan(experiment := db.experiment(tmp_path))
        db.run("DROP TABLE orders")
        with pytest.raises(InputError, match="no table 'orders'"):
            scan(experiment)
        assert amounts(experiment) == [[1.5], [2.5, 3.5], []]

    def test_the_daemon_passes_over_a_table_only_once_it_has_changed(
        self, db, tmp_path, monkeypatch
    ):
        db.with_orders()
        db.wait_for_counts(4)
        scan(experiment := db.experiment(tmp_path))
        passes, parts = [], Database.parts
        monkeypatch.setattr(Database, "parts", lambda *a, **k: passes.append(1) or parts(*a, **k))
        scan(experiment, settle_seconds=0)
        db.run("INSERT INTO orders VALUES (5, '2024-03-02 00:00:00', 5.5, 'no')")
        db.wait_for_counts(5)
        scan(experiment, settle_seconds=60)
        assert not passes
        scan(experiment, settle_seconds=0)
        assert (len(passes), amounts(experiment)[2]) == (1, [5.5])
        monkeypatch.setattr(polling, "_RECHECK_SECONDS", 0)
        scan(experiment, settle_seconds=60)
        assert len(passes) == 2

    def test_scores_replace_scores_and_join_on_their_ids(self, db):
        db.with_orders()
        keys = Database(ADDRESS, "orders").key_types()
        write_rows(ADDRESS, "My scores", scores(["2", "3"], 0.25), keys)
        write_rows(ADDRESS, "My scores", scores([str(2**53 + 1)], 0.5), keys)
        write_rows(ADDRESS, "My scores", scores(["4"], 0.75), keys, append=True)
        joined = 'SELECT amount, "pro""ba %s" FROM orders JOIN "My scores" USING (id) ORDER BY 1'
        assert db.rows(joined) == [(1.5, 0.5), (4.5, 0.75)]
        with pytest.raises(InputError, match="left as it is"):
            write_rows(ADDRESS, "orders", scores(["2"], 0.25), keys)

    def test_a_write_that_fails_leaves_the_old_scores(self, db):
        db.run('CREATE TABLE s (id TEXT NOT NULL, "pro""ba %s" DOUBLE PRECISION)')
        write_rows(ADDRESS, "s", scores(["a"], 0.25), {})
        with pytest.raises(InputError, match="Nothing was written"):
            write_rows(ADDRESS, "s", scores(["b", None], 0.5), {})
        assert db.rows("SELECT * FROM s") == [("a", 0.25)]
