"""A model that reads related tables is exported with them, and served beside them."""

import os

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.serving.export import export
from ml4_assets.serving.mlflow_loader import _load_pyfunc
from ml4_assets.serving.supply import Follower, ModelFile


def test_an_export_holds_its_tables_and_a_server_follows_them(tmp_path):
    rng = np.random.default_rng(0)
    shops = pd.DataFrame({"shop": np.arange(150), "area": rng.normal(size=150)})
    rows = pd.DataFrame({"shop": np.arange(300) // 2, "price": rng.normal(size=300)})
    rows["sales"] = shops["area"].to_numpy().repeat(2) + rng.normal(size=300) / 5
    cfg = ml4.Ml4Config(
        data={"target_column": "sales"},
        related={"links": {"shop": "a/shop"}, "tables": {"a/shop": {"key": "shop"}}},
        training={"models": ["LR"], "num_bag_folds": 2, "permutation_importance": False},
    )
    model = ml4.fit(rows, cfg, tables={"a/shop": shops})
    assert any(line.startswith("pyarrow==") for line in export(model, "id", tmp_path))
    assert "COPY tables tables" in (tmp_path / "Dockerfile").read_text()
    opened = _load_pyfunc(str(tmp_path / "model.ml4"))
    pd.testing.assert_frame_equal(opened.predict(rows), model.score(rows))

    follower, [file] = Follower(ModelFile(tmp_path / "model.ml4")), (tmp_path / "tables").iterdir()
    (moved := shops.assign(area=-shops["area"])).to_parquet(file)
    os.utime(file, ns=(0, 0))
    follower.refresh()
    expected = model.with_tables({"a/shop": moved}).score(rows)
    pd.testing.assert_frame_equal(follower.endpoint.model.score(rows), expected)
    assert not expected.equals(model.score(rows))

    file.write_text("half written")
    follower.refresh()
    assert "'a/shop'" in follower.fault
    file.unlink()
    with pytest.raises(ml4.InputError, match="reads the table 'a/shop'"):
        ModelFile(tmp_path / "model.ml4").load()
