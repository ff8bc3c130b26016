"""Leaks that no single column's plain values show."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import ml4_assets as ml4
from ml4_assets.evaluation import checks
from tests.evaluation.test_checks import rows
from tests.tables import orders, quick

RNG = np.random.default_rng(9)
WORDS = ["".join(letters) for letters in RNG.choice(list("abcdefghijklmnop"), (500, 5))]


def prose(n_rows, n_words=9):
    return pd.Series(map(" ".join, np.random.default_rng(1).choice(WORDS, (n_rows, n_words))))


@pytest.mark.parametrize("n_words", [9, 150])
@pytest.mark.parametrize(
    ("problem", "ending"),
    [
        ("binary", lambda y: y.map({"yes": " refund issued", "no": " case closed"})),
        ("binary", lambda y: np.where(y == "no", RNG.choice([" Denied.", " 拒绝"], len(y)), "")),
        ("multiclass", lambda y: np.where(y == 2, " escalated", "")),
        ("regression", lambda y: y.map(" on floor 3, settled at {:,.2f} in all".format)),
    ],
)
def test_a_label_stated_in_free_text_blocks(problem, ending, n_words):
    frame = orders(problem=problem).assign(notes=prose(600, n_words))
    assert not checks.target_leak(*rows(frame)).columns
    verdict = checks.target_leak(*rows(frame.assign(notes=frame["notes"] + ending(frame["y"]))))
    assert (verdict.passed, verdict.columns) == (False, ("notes",))


def test_text_that_only_hints_at_the_label_passes():
    frame = orders()
    hint = np.where((frame["y"] == "yes") ^ (RNG.random(600) < 0.1), " great", " poor")
    assert not checks.target_leak(*rows(frame.assign(notes=prose(600) + hint))).columns


@pytest.mark.parametrize("n_rows", [800, 30_000])
@pytest.mark.parametrize(
    "mark",
    [
        lambda marked, x: np.where(marked, x, np.nan),
        lambda marked, x: np.where(marked, x, 0),
        lambda marked, x: x + 100 * marked,
        lambda marked, x: np.where(marked, "back", np.where(x > 50, "post", "van")),
    ],
)
def test_a_column_that_gives_away_one_class_of_several_blocks(mark, n_rows):
    frame = orders(n_rows)
    frame.loc[RNG.choice(n_rows, 80 if n_rows == 800 else 12, replace=False), "y"] = "returned"
    frame["refund"] = mark(frame["y"] == "returned", RNG.uniform(1, 99, n_rows))
    verdict = checks.target_leak(*rows(frame))
    assert (verdict.passed, verdict.columns) == (False, ("refund",))
    assert "'returned'" in verdict.message


def test_a_measurement_that_sets_one_class_apart_only_warns():
    iris = load_iris(as_frame=True)
    verdict = checks.target_leak(*rows(iris.data.assign(y=iris.target_names[iris.target])))
    assert (verdict.passed, verdict.warning) == (True, True)
    assert "petal length (cm)" in verdict.columns


def test_a_near_perfect_holdout_is_questioned_with_the_fewest_columns():
    paid, billed = np.random.default_rng(0).uniform(0, 100, (2, 1_500))
    frame = orders(1_500).assign(paid=paid, billed=billed, y=paid < billed)
    with pytest.warns(ml4.Ml4Warning, match="plausible_score.*all but perfect"):
        measures = ml4.fit(frame, quick()).measures
    assert set(checks.plausible_score(measures, quick()).columns) == {"paid", "billed"}
    allowed = quick(checks={"allow_leaks": ["paid", "billed"]})
    assert checks.plausible_score(measures, allowed).passed
