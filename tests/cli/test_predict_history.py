import io

import numpy as np
import pandas as pd

from ml4_assets.operations.champion import load_model
from tests.cli.homes import orders


def test_history_reaches_the_scored_rows_and_is_never_overwritten(empty, tmp_path):
    empty.save("january", orders(1, n_rows=400))
    lags = {"entity_columns": ["shop"], "lag_features": ["price"], "add_target_lags": True}
    empty.configure(split={"time_column": "placed"}, temporal={"enabled": True, **lags})
    empty.ml4("run", "orders")
    empty.ml4("promote", "orders", "all")  # a month is too little to beat the baseline for sure
    since, new = tmp_path / "since.csv", tmp_path / "new.csv"
    orders(2).to_csv(since, index=False)
    orders(3, n_rows=5).to_csv(new, index=False)

    def scores(*options):
        printed = empty.ml4("predict", "orders", new, *options).stdout
        return pd.read_csv(io.StringIO(printed))["proba_yes"]

    current = load_model(empty.file("champion")).with_history(orders(2))
    expected = current.predict_proba(orders(3, n_rows=5))["yes"]
    np.testing.assert_allclose(scores("--history", since), expected, atol=1e-6)
    assert not np.allclose(scores(), expected)
    refused = empty.ml4("predict", "orders", new, "--history", since, "-o", since, status=2)
    assert "also the input" in refused.output


def test_an_older_champion_sees_the_months_that_were_stored_since(empty, tmp_path):
    lags = {"enabled": True, "entity_columns": ["shop"], "lag_features": ["price"]}
    operations = {"partition": "monthly"}
    empty.configure(split={"time_column": "placed"}, temporal=lags, operations=operations)
    empty.save(1, orders(1))
    empty.ml4("run", "orders")
    empty.ml4("promote", "orders", "2024-01")
    empty.save(2, orders(2))
    empty.ml4("run", "orders")
    orders(3, n_rows=5).to_csv(new := tmp_path / "new.csv", index=False)
    printed = pd.read_csv(io.StringIO(empty.ml4("predict", "orders", new).stdout))
    current = load_model(empty.file("champion")).with_history(orders(2))
    expected = current.predict_proba(orders(3, n_rows=5))["yes"]
    np.testing.assert_allclose(printed["proba_yes"], expected, atol=1e-6)


def test_a_model_without_look_backs_refuses_history(home):
    file = home.path / "in" / "1.csv"
    assert (
        "no look-backs" in home.ml4("predict", "orders", file, "--history", file, status=2).output
    )
