"""Scores once issued stay as they were, and so do the models behind them."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ml4_assets.cli import predict
from ml4_assets.errors import InputError
from ml4_assets.operations.champion import chosen_model
from ml4_assets.operations.scoring.issued_scores import note_scores
from tests.cli.homes import APRIL, FEBRUARY, MARCH, Home, numbered

SCORES = "SELECT row_id, issued_at, model_id, proba_yes FROM orders.scores ORDER BY ALL"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("record"))
    for month in (2, 3, 4):
        home.save(month, numbered(month))
    home.configure(
        data={"id_column": "order"},
        split={"time_column": "placed"},
        operations={"partition": "monthly"},
    )
    home.ml4("run", "orders")
    home.ml4("backfill", "orders", "--jobs", 1)
    return home.path


@pytest.fixture
def tracked(template, tmp_path):
    return Home(shutil.copytree(template, tmp_path / "it's a [home]"))


@pytest.fixture
def may(tmp_path):
    numbered(5).drop(columns="returned").to_csv(tmp_path / "may.csv", index=False)
    return tmp_path / "may.csv"


def scores_of(home, *arguments):
    return pd.read_csv(io.StringIO(home.ml4("predict", "orders", *arguments).stdout))


def test_correcting_marchs_labels_changes_later_models_and_no_issued_score(tracked):
    issued, april = tracked.sql(SCORES), tracked.file("predictions", APRIL).load().rows
    old = {key: tracked.file("predictor", key).require().file_hashes for key in (MARCH, APRIL)}
    march = numbered(3)
    march.loc[:60, "returned"] = "no"
    tracked.save("5_corrections", march[:61])
    tracked.ml4("backfill", "orders", "--jobs", 1)
    assert all(tracked.file("predictor", key).require().file_hashes != old[key] for key in old)
    assert (len(issued), tracked.sql(SCORES)) == (400, issued)
    pd.testing.assert_frame_equal(tracked.file("predictions", APRIL).load().rows, april)
    stored = tracked.file("predictions", MARCH).load()
    assert stored.manifest.facts["forward.roc_auc"] == pytest.approx(
        roc_auc_score(march["returned"], stored.rows["proba_yes"])
    )
    assert tracked.sql("SELECT DISTINCT label FROM orders.outcomes WHERE row_id < '3-061'") == [
        ("no",)
    ]
    # The model that scored April is no window's any more, and outlives a prune all the same.
    tracked.ml4("prune", "orders", "--keep", 1)
    again = scores_of(tracked, tracked.path / "in" / "4.csv", "--model", april["model_id"][0])
    np.testing.assert_allclose(again["proba_yes"], april["proba_yes"])


def test_rows_without_ids_keep_their_scores_too(monthly):
    issued = monthly.sql(SCORES)
    january = pd.read_csv(monthly.path / "in" / "1.csv")
    monthly.save(1, january.assign(returned=january["returned"].mask(january.index < 50, "no")))
    monthly.ml4("backfill", "orders", "--jobs", 1, "--to", FEBRUARY)
    assert monthly.sql(SCORES) == issued
    query = "SELECT issued_at, model_id, proba_yes FROM orders.predictions"
    assert set(monthly.sql(query)) == {row[1:] for row in issued}


def test_a_partition_is_judged_by_what_predict_issued_before_its_labels_came(tracked, may):
    printed = scores_of(tracked, may, "--model", FEBRUARY)
    outcomes = "SELECT count(*), count(label) FROM orders.outcomes WHERE issued_by = 'predict'"
    assert tracked.sql(outcomes) == [("200", "0")]
    tracked.save(5, numbered(5))
    tracked.ml4("run", "orders")
    assert tracked.sql(outcomes) == [("200", "200")]
    stored = tracked.file("predictions", "2024-05-01").load().rows
    np.testing.assert_allclose(stored["proba_yes"], printed["proba_yes"])
    assert set(stored["model_id"]) == set(printed["model_id"])


def test_a_score_from_a_model_that_learned_the_row_judges_nothing(tracked):
    shutil.rmtree(tracked.path / "store" / "orders" / "scores")
    tracked.file("predictions", APRIL).path.unlink()
    assert scores_of(tracked, tracked.path / "in" / "4.csv")["model_id"][0].startswith(APRIL)
    tracked.ml4("run", "orders")
    assert set(tracked.file("predictions", APRIL).load().rows["model"]) == {MARCH}


def test_a_file_that_fails_halfway_issues_nothing(tracked, may, tmp_path, monkeypatch):
    def failing(*given, read=predict.read_batches):
        yield from read(*given)
        raise InputError("A later line is cut short.")

    before = sorted(tracked.path.glob("store/orders/scor*/*"))
    monkeypatch.setattr(predict, "read_batches", failing)
    tracked.ml4("predict", "orders", may, "-o", tmp_path / "out.csv", status=2)
    assert sorted(tracked.path.glob("store/orders/scor*/*")) == before


def test_a_home_that_cannot_keep_the_record_issues_nothing_unless_told_to(tracked, may):
    scores = tracked.path / "store" / "orders" / "scores"
    shutil.rmtree(scores)
    scores.write_text("a file where a folder should be")
    refused = tracked.ml4("predict", "orders", may, status=1)
    assert ("--no-record" in refused.stderr, refused.stdout) == (True, "")
    assert len(scores_of(tracked, may, "--no-record")) == 200


def test_commands_side_by_side_lose_no_score(tracked):
    experiment = tracked.experiment
    model = chosen_model(experiment, None)

    def issue_one(name):
        with experiment.record.writer(model) as writer:
            scores = pd.DataFrame({"prediction": ["no"]})
            note_scores(writer, np.array([name], dtype=object), scores, experiment.cfg)
            writer.commit()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(issue_one, "abcd"))
    query = "SELECT row_id FROM orders.scores WHERE issued_by = 'predict' ORDER BY 1"
    assert tracked.sql(query) == [(name,) for name in "abcd"]


def test_a_damaged_record_is_never_replaced_by_new_scores(tracked):
    path = tracked.path / "store" / "orders" / "scores" / "00000001.duckdb"
    path.write_bytes(path.read_bytes()[:9000])
    tracked.file("predictions", APRIL).path.unlink()
    assert "Restore it from a backup" in tracked.ml4("run", "orders", status=1).stderr
