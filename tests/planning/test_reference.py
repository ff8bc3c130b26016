"""What the preset `reference` does otherwise than the default."""

import numpy as np
import pytest

import ml4_assets as ml4
from ml4_assets.columns import Columns
from ml4_assets.planning import engineered
from ml4_assets.planning.families.clustering import plan_clustering
from ml4_assets.planning.mining import operand_pool
from ml4_assets.recipe import Kind
from ml4_assets.steps.interactions.arithmetic import Arithmetic
from ml4_assets.steps.interactions.bin import QuantileBin
from ml4_assets.steps.numeric.clustering import Clustering
from tests.drafts import draft_of
from tests.tables import orders

RNG = np.random.default_rng(0)


def numbers(**sections):
    raw = {"a": RNG.normal(size=1_200), "b": RNG.normal(size=1_200)}
    return draft_of(raw, raw["a"] > 0, data={"num_features": ["a", "b"]}, **sections)


def test_a_numbers_bins_may_stand_alone():
    frame = orders()[["price", "noise", "y"]]
    stateful = {"tgi_standalone_bins": True, "tgi_importance_prune": False}
    recipe = ml4.RecipePlanner().plan(frame, frame.pop("y"), ml4.Ml4Config(stateful_fe=stateful))
    assert recipe.columns()["price_BIN"] is Kind.CATEGORY
    assert "price_BIN_TE" in recipe.features()


@pytest.mark.parametrize("admitted", [False, True])
def test_cluster_codes_may_be_operands(admitted):
    draft = numbers(stateful_fe={"add_clustering_encoding": True, "tgi_cluster_operands": admitted})
    plan_clustering(draft)
    assert operand_pool(draft) == (["a", "a_CL", "b", "b_CL"] if admitted else ["a", "b"])


def test_exact_clusters_see_outliers_that_a_sketch_misses():
    column = Columns({"x": np.append(RNG.random(5_000), 1e6)})
    steps = [Clustering(columns=("x",), max_k=2, exact=exact) for exact in (False, True)]
    sizes = [step.fit_transform(column)["x_CL"].counts().min() for step in steps]
    assert sizes[0] > 2_000
    assert sizes[1] == 1


def test_the_engineered_pass_ranks_categories_and_skips_a_step_that_fails(monkeypatch, caplog):
    draft = numbers()
    draft.add(QuantileBin(columns=("a",)), "")
    draft.add(Arithmetic(terms=(("a", "PL", "b"),)), "")
    draft.add(QuantileBin(columns=("a_PL_b",)), "")
    monkeypatch.setattr(Arithmetic, "transform", lambda *_: 1 / 0)
    assert set(engineered.judge(draft).ranking) == {"a", "b", "a_BIN"}
    assert caplog.text.count("goes unjudged") == 2
