"""What every kind of source has in common."""

from datetime import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ml4_assets.config import Ml4Config
from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.source.opening import NotReceivedError, hand_over, source_of
from ml4_assets.sources.frames import InMemory
from ml4_assets.sources.opening import beside, open_source
from ml4_assets.sources.reader import read, read_table

ROWS = {"id": [2**53 + 1, 2], "Town": ["007", None], "at": [datetime(2024, 1, 2), None]}
FRAMES = [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table]


@pytest.mark.parametrize("make", FRAMES)
def test_a_frame_reads_as_its_file_does(make, tmp_path):
    pd.DataFrame(ROWS).to_csv(tmp_path / "t.csv", index=False)
    pd.testing.assert_frame_equal(read_table(make(ROWS)), read_table(tmp_path / "t.csv"))
    assert InMemory(make(ROWS)).stamp() == InMemory(make(ROWS)).stamp()
    assert InMemory(make(ROWS)).stamp() != InMemory(make(ROWS | {"id": [1, 2]})).stamp()


def test_a_named_index_is_a_column_and_mixed_cells_are_text():
    frame = pd.DataFrame({"code": [1, "V57"]}, index=pd.Index([7, 8], name="id"))
    assert read_table(frame).to_dict("list") == {"id": [7, 8], "code": ["1", "V57"]}
    with pytest.raises(InputError, match="not list"):
        read_table([1, 2])


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", None])
def test_only_some_columns_are_read(name, tmp_path):
    frame = pd.DataFrame(ROWS)
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    found = read(tmp_path / name if name else frame, Ml4Config(), ["town", "id"]).frame()
    assert found.to_dict("list") == {"id": ROWS["id"], "town": ROWS["Town"]}


def test_a_table_is_found_by_name_in_a_folder_and_beside_another(save, tmp_path):
    save("n\n1\n", "shop/orders.csv")
    save("m\n2\n", "shop/sales/1.csv")
    orders = Location(path="shop", table="orders")
    assert list(read_table(open_source(orders, tmp_path))) == ["n"]
    for rows in (orders, Location(path="shop/orders.csv")):
        assert list(read_table(beside(rows, "sales", tmp_path))) == ["m"]
    with pytest.raises(InputError, match="no table 'stock'"):
        beside(orders, "stock", tmp_path)
    assert beside(Location(asset="shop/orders"), "sales").asset == "shop/sales"


def test_labels_may_be_a_plain_path():
    assert Ml4Config.from_yaml("source: {labels: late/}").source.labels == Location(path="late/")


@pytest.mark.parametrize(
    "source",
    [
        "{path: a.csv, asset: b, url_env: C}",
        "{url_env: 'postgresql://me:hunter2@127.0.0.1/db'}",
        "{path: 'postgresql://me:hunter2@127.0.0.1/db'}",
    ],
)
def test_a_location_is_one_place_and_never_a_url(source):
    with pytest.raises(InputError, match="url_env") as caught:
        Ml4Config.from_yaml(f"source: {source}")
    assert "hunter2" not in str(caught.value)


def test_an_assets_frames_are_kept_by_partition(tmp_path):
    experiment = Experiment(tmp_path, "e", Ml4Config(source={"asset": "shop/orders"}))

    def numbers():
        return read_table(source_of(experiment))["n"].tolist()

    with pytest.raises(NotReceivedError, match="shop/orders"):
        numbers()
    hand_over(experiment, "shop/orders", pd.DataFrame({"n": [0]}))
    hand_over(experiment, "shop/orders", {"2024-02-01": pl.DataFrame({"n": [2]})})
    hand_over(experiment, "shop/orders", {"2024-01-01": pa.table({"n": [1]})}, ["2024-02-01"])
    assert numbers() == [1, 2]
    hand_over(experiment, "shop/orders", {"2024-02-01": pd.DataFrame({"n": [3]})})
    assert numbers() == [3]
