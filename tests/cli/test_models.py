"""Trying things is safe: models keep their ids, can be compared, and a worse one is refused."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from ml4_assets.operations.models import comparison, promotion
from ml4_assets.operations.models.comparison import stored_comparisons
from ml4_assets.operations.models.keeping import stored_models
from tests.cli.homes import FEBRUARY, Home, orders

WORSE = ("run", "orders", "--drop", "price")


def rows(month=1, n_rows=600):
    """Orders whose returns depend on `price`, and somewhat on `weight`."""
    frame = orders(month, n_rows).drop(columns="placed")
    score = (
        3 * frame["price"]
        + 1.8 * frame["weight"]
        + np.random.default_rng(month + 10).normal(size=n_rows)
    )
    return frame.assign(returned=np.where(score > 0, "yes", "no"))


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("models") / "home")
    home.save(1, rows())
    home.configure(training={"permutation_importance": True})
    home.ml4("run", "orders")
    first = home.experiment.champion_id()
    return home.path, first, home.ml4(*WORSE).output


@pytest.fixture
def tried(template, tmp_path):
    """A home whose champion is `good`, after the model `bad` was tried."""
    home = Home(shutil.copytree(template[0], tmp_path / "home"))
    home.good, home.bad = template[1], next(iter(home.experiment.models))
    return home


def challenger(home):
    [(passed, message)] = home.sql(
        "SELECT passed, message FROM orders.checks WHERE name = 'challenger'"
    )
    return passed.lower(), message


def auc(home, *arguments):
    found = json.loads(home.ml4("evaluate", "orders", "--json", *arguments).stdout)
    return found["model_id"], pytest.approx(found["metrics"][0]["value"])


def test_a_worse_try_leaves_the_champion_and_says_how_to_override(template, tried):
    assert tried.experiment.champion_id() == tried.good != tried.bad
    assert f"ml4 promote orders {tried.bad}" in template[2]
    assert challenger(tried)[0] == "false"
    before = tried.files()
    tried.ml4("run", "orders")
    assert not tried.rebuilt_since(before)

    assert "not pinned" in tried.ml4("promote", "orders", tried.bad).output
    assert tried.experiment.champion_id() == tried.bad
    assert ", pinned" in tried.ml4("promote", "orders", tried.good.partition("@")[2][:8]).output
    tried.ml4("promote", "orders", "--unpin")
    assert tried.experiment.champion_id() == tried.good


def test_every_model_keeps_its_id_settings_and_score_until_it_is_pruned(tried):
    listed = tried.sql("SELECT model_id, is_champion, holdout_score, settings FROM orders.models")
    assert [(row[0], row[1].lower()) for row in listed] == [
        (tried.bad, "false"),
        (tried.good, "true"),
    ]
    assert ["drop_columns" in row[3] for row in listed] == [True, False]
    assert list(stored_models(tried.experiment)["is_champion"]) == [False, True]
    assert auc(tried) == (tried.good, float(listed[1][2]))
    assert auc(tried, "--model", tried.bad, "--by", "shop") == (tried.bad, float(listed[0][2]))
    file = tried.path / "in" / "1.csv"
    scores = [tried.ml4("predict", "orders", file, "--model", i).stdout for i, *_ in listed]
    assert scores[0] != scores[1]
    assert "price" in tried.ml4("explain", "orders", "--diff", tried.bad, tried.good).output
    assert "no model" in tried.ml4("promote", "orders", "all@0123456789ab", status=2).output


def test_compare_gives_the_settings_and_the_paired_difference_by_segment(tried):
    output = tried.ml4("compare", "orders", f"orders@{tried.bad}", "--by", "shop").output
    assert 'data.drop_columns: [] -> ["price"]' in output
    found = stored_comparisons(tried.experiment)[0].scores.set_index("segment")
    scores = stored_models(tried.experiment)["holdout_score"]
    overall = found.loc["(all)"]
    assert (overall["score"], overall["reference_score"]) == pytest.approx(tuple(scores))
    assert overall["low"] < overall["difference"] < overall["high"] < 0
    assert overall["rows"] == found.loc[["east", "north", "south"], "rows"].sum() == 120
    query = "SELECT verdict FROM orders.comparisons WHERE segment_column = 'shop' LIMIT 1"
    assert tried.sql(query) == [("worse",)]
    assert tried.sql("SELECT DISTINCT setting FROM orders.differing_settings") == [
        ("data.drop_columns",)
    ]
    assert "By price" in tried.ml4("compare", "orders").output


def test_compare_on_a_file_leaves_out_what_the_final_models_learned(tried):
    path = tried.path / "later.csv"
    pd.concat([rows(), rows(2, 90)]).to_csv(path, index=False)
    assert "on 90 rows" in tried.ml4("compare", "orders", "--on", path).output
    refusal = tried.ml4("compare", "orders", "--on", tried.path / "in" / "1.csv", status=2).output
    assert "Only 0 labelled rows" in refusal


def test_as_data_grows_a_worse_try_is_still_refused_and_a_retrain_takes_over(tried, webhook):
    tried.save(2, rows(2, 200))
    tried.ml4("run", "orders")
    assert tried.experiment.champion_id() == tried.good
    assert auc(tried)[0] == tried.good
    [alert] = [alert for alert in webhook.alerts if "challenger" in alert["title"]]
    assert "ml4 promote orders all@" in alert["message"]
    tried.ml4("run", "orders", "--set", "data.drop_columns=[]")
    assert tried.experiment.champion_id() not in (tried.good, tried.bad)
    assert challenger(tried)[0] == "true"
    assert len(tried.sql("FROM orders.models")) == 4
    tried.ml4("prune", "orders", "--keep", 1)
    assert tried.sql("SELECT is_champion::INT FROM orders.models") == [("1",)]


@pytest.mark.parametrize(("baseline", "passes"), [(-1, True), (0.7, False)])
def test_a_retrain_may_lose_half_the_lead_over_the_baseline(tried, monkeypatch, baseline, passes):
    monkeypatch.setattr(
        comparison, "_settings", lambda _: pd.DataFrame(columns=["setting"], dtype="string")
    )
    figures = tried.experiment.models[tried.bad].manifest.facts["figures"]  # which is cached
    monkeypatch.setitem(figures, "baseline", baseline)
    assert promotion._challenge(tried.experiment, tried.good, tried.bad).passed is passes


def test_an_edit_to_the_limit_is_judged_again(tried):
    tried.ml4("run", "orders", "--set", "checks.max_challenger_loss=1000")
    assert tried.experiment.champion_id() == tried.bad


def test_a_stricter_split_shares_no_rows_so_the_champion_is_refitted_on_it(home):
    first = home.experiment.champion_id()
    home.ml4("run", "orders", "--time", "placed")
    assert home.experiment.champion_id() != first
    passed, message = challenger(home)
    assert (passed, f"{first}, refitted" in message) == ("true", True)
    assert "same `split` settings" in home.ml4("compare", "orders", status=2).output


def test_a_worse_try_cannot_take_over_by_changing_the_split(tried):
    tried.ml4("run", "orders", "--set", "split.holdout_fraction=0.15", "--set", "split.seed=1")
    passed, message = challenger(tried)
    assert (passed, "refitted" in message) == ("false", True)
    assert tried.experiment.champion_id() == tried.good


def test_a_monthly_retrain_takes_over(monthly):
    assert monthly.experiment.champion_id().startswith("2024-03-01@")
    monthly.save(4, orders(4))
    monthly.ml4("run", "orders")
    champion = monthly.experiment.champion_id()
    assert champion.startswith("2024-04-01@")
    assert challenger(monthly)[1].startswith("On 160 rows that neither learned from")
    assert "on 160 rows" in monthly.ml4("compare", f"orders@{FEBRUARY}", "orders").output


def test_a_labelled_month_that_loses_its_target_column_is_refused(monthly):
    monthly.save(2, orders(2).drop(columns="returned"))
    output = monthly.ml4("run", "orders", status=1).output
    assert "In '2.csv': the column 'returned' is gone" in output


def test_a_labelled_file_among_others_that_loses_its_labels_is_named(home):
    home.save(2, orders(2).drop(columns="returned"))
    assert "In '2.csv': the column 'returned' is now absent" in home.ml4("run", "orders").output
