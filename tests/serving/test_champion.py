"""Serving from a home: promotions, the record, and history."""

import socket

import pandas as pd
import pytest
from starlette.testclient import TestClient

from ml4_assets.operations.champion import load_model
from ml4_assets.serving.app import create_app
from ml4_assets.serving.champion import Champion
from ml4_assets.serving.journal import Journal
from ml4_assets.serving.messages import Request
from ml4_assets.serving.supply import Follower
from tests.cli.homes import FEBRUARY, MARCH, Home, numbered, orders, trained
from tests.serving.test_app import as_json

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")
ROWS = as_json(numbered(4, n_rows=3).drop(columns="returned"))


@pytest.fixture
def home(tmp_path_factory):
    home = trained(tmp_path_factory, monthly=True)
    home.configure(data={"id_column": "order"})
    return home


def on_record(home):
    columns = "row_id, issued_by, model_id, proba_yes::TEXT"
    return home.sql(f"SELECT {columns} FROM orders.scores WHERE issued_by = 'serve' ORDER BY 1")


def test_scores_of_rows_with_an_id_go_on_record(home):
    with TestClient(create_app(Champion(home.path, "orders"))) as client:
        reply = client.post(
            "/predict", json={"rows": [*ROWS[:2], ROWS[2] | {"order": None}]}
        ).json()
    assert on_record(home) == [
        (row["order"], "serve", reply["model_id"], str(score["proba_yes"]))
        for row, score in zip(ROWS[:2], reply["rows"], strict=False)
    ]
    with TestClient(create_app(Champion(home.path, "orders", record=False))) as client:
        client.post("/predict", json={"rows": ROWS})
    assert len(on_record(home)) == 2


def test_a_dead_workers_scores_are_recorded_by_another(home):
    folder = home.experiment.folder / ".served"
    endpoint = Champion(home.path, "orders").load()
    assert "not on record" in endpoint.answer(Request(rows=ROWS))["warnings"][0]  # no folder yet
    folder.mkdir()
    endpoint.answer(Request(rows=ROWS))
    [page] = folder.iterdir()
    page.write_text(page.read_text() + '\n[["a line cut sh')
    (folder / f"{page.name.partition('.')[0]}.lock").touch()
    Journal(home.experiment).flush()
    assert [row[0] for row in on_record(home)] == [row["order"] for row in ROWS]
    assert not list(folder.iterdir())


def test_a_promotion_is_followed(tmp_path_factory):
    home = trained(tmp_path_factory, monthly=True)
    follower = Follower(Champion(home.path, "orders"))
    before = follower.endpoint
    follower.refresh()
    assert follower.endpoint is before
    assert before.model_id.startswith(MARCH)
    home.ml4("promote", "orders", FEBRUARY)
    follower.refresh()
    reply = follower.endpoint.answer(Request(rows=ROWS))
    expected = load_model(home.file("predictor", FEBRUARY)).score(pd.DataFrame(ROWS))
    assert reply["model_id"].startswith(FEBRUARY)
    pd.testing.assert_frame_equal(pd.DataFrame(reply["rows"]), expected)


def test_look_backs_see_rows_that_were_stored_after_training(tmp_path):
    home = Home(tmp_path)
    home.save(1, orders(1))
    home.configure(
        split={"time_column": "placed"},
        operations={"partition": "monthly", "settle_time": "0s"},
        temporal={"enabled": True, "entity_columns": ["shop"], "lag_features": ["price"]},
    )
    home.ml4("run", "orders")
    home.ml4("promote", "orders", "2024-01-01")
    follower = Follower(Champion(home.path, "orders"))
    stale, later = follower.endpoint.model, orders(2).assign(returned=None)
    home.save(2, later)
    home.ml4("backfill", "orders", "--jobs", 1)
    follower.refresh()
    row = orders(3).head(1)
    features = follower.endpoint.model.transform(row)
    pd.testing.assert_frame_equal(features, stale.with_history(later).transform(row))
    assert not features.equals(stale.transform(row))


def test_the_command_says_why_it_cannot_start(home, monkeypatch):
    monkeypatch.delenv("ML4_SERVE_TOKEN", raising=False)
    assert "ML4_SERVE_TOKEN" in home.ml4("serve", "orders", "--host", "0.0.0.0", status=2).stderr
    assert "no experiment" in home.ml4("serve", "other", "--port", 0, status=2).stderr
    assert "no model file" in home.ml4("serve", "gone.ml4", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "another --port" in home.ml4("serve", "orders", "--port", port, status=2).stderr
