import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from tests.cli.homes import CHEAP, orders

SETTINGS = [f"--set={part}.{k}={v}" for part, keys in CHEAP.items() for k, v in keys.items()]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_URL", f"sqlite:///{tmp_path}/s3cr3t.db")
    with closing(sqlite3.connect(tmp_path / "s3cr3t.db")) as database:
        orders(1, 600).assign(id=range(2**53, 2**53 + 600)).to_sql("orders", database, index=False)
        yield database


def test_a_database_is_trained_on_scored_and_written_back(empty, shop):
    assert "600 rows" in empty.ml4("inspect", "env:SHOP_URL", "--table", "orders").stdout
    assert "--target" in empty.ml4("run", "env:SHOP_URL", status=2).output
    late = "SELECT * FROM orders WHERE placed >= '2024-01-20'"
    flags = ["--set=data.id_column=id", f"--set=score.query={late}"]
    empty.ml4("run", "env:SHOP_URL", "--target", "returned", *flags, *SETTINGS)
    n_late = len(pd.read_sql(late, shop))
    assert f"{n_late} rows" in empty.ml4("evaluate", "shop", "env:SHOP_URL", "--query", late).stdout

    empty.ml4("predict", "shop", "env:SHOP_URL", "--into", "scores")
    empty.ml4("predict", "shop", "env:SHOP_URL", "--query", late, "--into", "scores")
    joined = pd.read_sql("SELECT * FROM scores JOIN orders USING (id)", shop)
    assert len(joined) == n_late
    assert joined["proba_yes"].corr(joined["price"]) > 0.8
    refused = empty.ml4("predict", "shop", "env:SHOP_URL", "--into", "orders", status=2)
    assert "left as it is" in refused.output
    assert "is up to date" in empty.ml4("run", "shop").output
    files = [path for path in empty.path.rglob("*") if path.is_file()]
    assert not any(b"s3cr3t" in path.read_bytes() for path in files)


def test_a_url_given_as_data_is_refused_and_not_repeated(empty):
    for flags in ([], ["--target", "y"]):
        said = empty.ml4("run", "postgresql://me:s3cr3t@127.0.0.1/shop", *flags, status=2).output
        assert "env:VARIABLE" in said
        assert "s3cr3t" not in said
