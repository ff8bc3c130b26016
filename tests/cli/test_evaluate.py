import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from ml4_assets.operations.champion import load_model
from tests.cli.homes import MARCH, orders


def evaluate(home, *arguments):
    document = json.loads(home.ml4("evaluate", "orders", *arguments, "--json").stdout)
    return document | {"metrics": {line["metric"]: line for line in document["metrics"]}}


def test_the_holdouts_figures_are_those_that_were_measured(home):
    found = evaluate(home, "--by", "price")
    measures = dict(home.sql("SELECT name, value FROM orders.measures"))
    auc = found["metrics"]["roc_auc"]
    assert auc["value"] == pytest.approx(float(measures["holdout.roc_auc"]))
    assert auc["low"] == pytest.approx(float(measures["intervals.roc_auc.low"]))
    rates = [line["actual"] / line["rows"] for line in found["segments"]]
    assert (len(rates), rates[0] < 0.3, rates[-1] > 0.7) == (5, True, True)


def test_later_partitions_are_judged_by_their_issued_scores(monthly):
    rows = pd.concat(
        monthly.file("predictions", key).load().rows for key in ("2024-02-01", MARCH)
    ).astype({"returned": str})
    found = evaluate(monthly, "--by", "partition_key")
    figures = {name: line["value"] for name, line in found["metrics"].items()}
    assert figures["roc_auc"] == pytest.approx(roc_auc_score(rows["returned"], rows["proba_yes"]))
    assert figures["accuracy"] == pytest.approx(
        accuracy_score(rows["returned"], rows["prediction"])
    )
    assert [line["rows"] for line in found["segments"]] == [200, 200]
    assert "holdout" in evaluate(monthly, "--holdout")["on"]


def test_a_file_is_judged_in_total_at_the_top_and_by_a_column_that_is_no_feature(home, tmp_path):
    frame = orders(4).assign(agent=["b", "a", None, "4111111111111111"] * 50)
    frame.to_csv(tmp_path / "new.csv", index=False)
    found = evaluate(home, tmp_path / "new.csv", "--top", 20, "--by", "agent")
    stated = load_model(home.file("champion")).predict_proba(frame)["yes"]
    truth = frame["returned"] == "yes"
    [totals], [top], hits = found["totals"], found["top"], truth[stated.nlargest(20).index].sum()
    np.testing.assert_allclose([totals["predicted"], totals["actual"]], [stated.sum(), truth.sum()])
    np.testing.assert_allclose([top["precision"], top["recall"]], [hits / 20, hits / truth.sum()])
    segments = {line["segment"]: line["roc_auc"] for line in found["segments"]}
    assert list(segments) == ["[redacted]", "a", "b", "(missing)"]
    assert segments["a"] == pytest.approx(roc_auc_score(truth[1::4], stated[1::4]))
    assert not home.ml4("evaluate", "orders", tmp_path / "new.csv").stderr


def test_rows_that_the_model_learned_from_are_pointed_out(home):
    assert "200 of these rows" in home.ml4("evaluate", "orders", home.path / "in/1.csv").stderr


def test_mistakes_name_their_remedy(home, tmp_path):
    orders(4).drop(columns="returned").to_csv(tmp_path / "new.csv", index=False)
    assert "'returned'" in home.ml4("evaluate", "orders", tmp_path / "new.csv", status=2).stderr
    assert "no column 'shp'" in home.ml4("evaluate", "orders", "--by", "shp", status=2).stderr
    assert "orders.models" in home.ml4("explain", "orders", "--model", "all@1", status=2).stderr


def test_a_regression_has_totals_intervals_and_no_top(empty):
    frame = orders().drop(columns="returned").assign(team=["x", "y"] * 100)
    source = empty.save(1, frame.assign(returned=frame["price"] * 3 + frame.index % 7 / 2 + 20))
    empty.configure(data={"drop_columns": ["team"]})
    empty.ml4("run", "orders")
    found = evaluate(empty, "--by", "team")
    [totals] = found["totals"]
    assert totals["predicted"] == pytest.approx(totals["actual"], rel=0.05)
    assert sum(line["actual"] for line in found["segments"]) == pytest.approx(totals["actual"])
    assert "regression" in empty.ml4("evaluate", "orders", "--top", 5, status=2).stderr
    scores = empty.ml4("predict", "orders", source, "--uncertainty").stdout
    assert scores.startswith("prediction,lower,upper,model_id\n")
