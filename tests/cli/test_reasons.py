"""What `ml4 predict` and `ml4 explain` tell a person besides the score."""

import io

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.cli import predict
from ml4_assets.operations.champion import load_model
from ml4_assets.operations.scoring.reasons import shown
from tests.cli.homes import orders


def test_the_planted_driver_comes_first_with_its_value(home, tmp_path):
    frame = orders(2, seed=1).query("abs(price) > 1.5").reset_index(drop=True)
    frame.to_csv(tmp_path / "new.csv", index=False)
    printed = home.ml4("predict", "orders", tmp_path / "new.csv", "--reasons", 2, "--uncertainty")
    scores, model = pd.read_csv(io.StringIO(printed.stdout)), load_model(home.file("champion"))
    assert set(scores["reason_1"]) == {"price"}
    np.testing.assert_allclose(scores["reason_1_value"], frame["price"])
    np.testing.assert_allclose(scores["reason_1_contribution"], model.reasons(frame)["price"])
    assert list(scores)[-1] == "reason_2_contribution"
    assert scores["in_set_yes"].tolist() == model.predict_set(frame)["yes"].tolist()


def test_a_reason_never_shows_an_account_number():
    cfg = ml4.Ml4Config(data={"creditcard_domain": ["card"]})
    assert shown("card", np.array(["4111.1111.1111.1111", None]), cfg).tolist() == [
        "[redacted]",
        None,
    ]
    note = np.array(["pay DE89 3704 0044 0532 0130 00"], dtype=object)
    assert shown("note", note, cfg).tolist() == ["pay [redacted]"]
    assert shown("code", np.array([4111111111111111.0]), cfg).tolist() == ["[redacted]"]


@pytest.mark.parametrize(("shift", "warns"), [(0, False), (4, True)])
def test_drift_is_judged_on_the_whole_file(home, tmp_path, monkeypatch, shift, warns):
    def in_two_batches(*given, read=predict.read_batches):
        [batch] = read(*given)
        yield from (batch[:100], batch[100:])

    monkeypatch.setattr(predict, "read_batches", in_two_batches)
    monkeypatch.setattr(predict, "_DRIFT_ROWS", 300)
    frame = orders(1, n_rows=800, seed=1)
    frame["placed"] = pd.concat([orders(m, 800) for m in (1, 2, 3)])["placed"][::3].to_numpy()
    frame.loc[100:, "price"] += shift
    frame.to_csv(tmp_path / "new.csv", index=False)
    said = home.ml4("predict", "orders", tmp_path / "new.csv").stderr
    assert ("drifted" in said, "'price'" in said) == (warns, warns)


def test_a_scorecards_points_are_exported(home, tmp_path):
    path = tmp_path / "points.csv"
    assert "Only a scorecard" in home.ml4("explain", "orders", "--points", path, status=2).stderr
    home.ml4("run", "orders", "--preset", "scorecard")
    home.ml4("explain", "orders", "--points", path)
    expected = load_model(home.file("champion")).points_table()
    np.testing.assert_allclose(pd.read_csv(path)["points"], expected["points"])
