"""What earlier releases stored still opens, and gives the same results. `make.py` wrote it."""

import io
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import ml4_assets as ml4
from tests.cli.homes import FEBRUARY, JANUARY, MARCH, Home, orders

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/home.tar.xz"))
MODELS = sorted(Path(__file__).parent.glob("*/*.ml4"))


def assert_same(found, expected_file):
    """Compare as CSV holds them, so that only values count and not their dtypes."""
    found = pd.read_csv(io.StringIO(found if isinstance(found, str) else found.to_csv(index=False)))
    expected = pd.read_csv(expected_file)
    pd.testing.assert_frame_equal(
        found[expected.columns], expected, check_dtype=False, rtol=1e-6, atol=1e-6
    )


def test_there_is_something_to_open():
    assert len(MODELS) >= 10


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_gives_the_same_features_and_scores(path, tmp_path):
    model = ml4.load(path)
    rows = ml4.read_table(path.with_suffix(".rows.csv"), model.config)
    assert_same(model.transform(rows).head(3), path.with_suffix(".features.csv"))
    assert_same(model.score(rows), path.with_suffix(".scores.csv"))
    assert model.recipe.fingerprint == model.measures["recipe_fingerprint"]
    model.save(tmp_path / "again.ml4")
    assert_same(ml4.load(tmp_path / "again.ml4").score(rows), path.with_suffix(".scores.csv"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def home(release, tmp_path, monkeypatch):
    monkeypatch.delenv("ML4_ALERT_URLS", raising=False)
    with tarfile.open(release / "home.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return Home(tmp_path)


def test_a_home_answers_queries(home):
    counts = "SELECT partition_key, count(*) FROM orders.holdout_split GROUP BY 1 ORDER BY 1"
    assert home.sql(counts) == [(JANUARY, "150"), (FEBRUARY, "300")]
    labelled = "SELECT count(label) FROM orders.outcomes WHERE issued_by = 'predictions'"
    assert home.sql(labelled) == [("150",)]


def test_a_homes_champion_gives_the_same_scores(home, release):
    printed = home.ml4("predict", "orders", home.path / "in" / "2.csv").stdout
    assert_same(printed, release / "home.scores.csv")


def test_a_homes_champion_keeps_its_id_once_it_is_replaced(home, release):
    identity = home.experiment.champion_id()
    home.ml4("promote", "orders", JANUARY)
    # Format 1 kept no list of models, so only the one that was replaced enters it.
    promoted = [] if release.name == "v1" else [(home.experiment.champion_id(), "1")]
    listed = home.sql("SELECT model_id, is_champion::INT FROM orders.models ORDER BY 2")
    assert listed == [(identity, "0"), *promoted]
    printed = home.ml4("predict", "orders", home.path / "in" / "2.csv", "--model", identity).stdout
    assert_same(printed, release / "home.scores.csv")


def test_a_homes_recipes_and_measures_are_shown(home):
    [(fingerprint,)] = home.sql("SELECT DISTINCT fingerprint FROM orders.champion")
    assert fingerprint in home.ml4("explain", "orders").stdout
    assert fingerprint in home.ml4("explain", "orders", "--diff", JANUARY, FEBRUARY).stdout
    assert "150 rows of scores issued" in home.ml4("evaluate", "orders").stdout
    home.ml4("report", "orders")
    assert fingerprint in (home.path / "reports" / "orders.html").read_text()


def test_a_homes_holdout_scores_as_it_did_and_its_assets_load_in_dagster(home):
    definitions = ml4.build_definitions(home.path)
    champion = definitions.load_asset_value(["orders", "champion"])
    printed = home.ml4("evaluate", "orders", "--holdout").stdout
    assert f"{champion.measures['holdout']['roc_auc']:.4g}" in printed
    assert (
        len(definitions.load_asset_value(["orders", "predictions"], partition_key=FEBRUARY)) == 150
    )


def test_a_home_takes_a_new_month_and_keeps_the_scores_it_issued(home):
    issued = f"SELECT * FROM orders.scores WHERE partition_key = '{FEBRUARY}' ORDER BY row_id"
    before = home.sql(issued)
    home.save(3, orders(3, 150).assign(id=range(3000, 3150)))
    home.ml4("backfill", "orders", "--jobs", 1)
    assert home.sql("SELECT DISTINCT model FROM orders.champion") == [(MARCH,)]
    assert (len(before), home.sql(issued)) == (150, before)
