"""What the preset `reference` does otherwise than the default."""

import numpy as np
import pytest

import ml4_assets as ml4
from ml4_assets.columns import Columns, Levels
from ml4_assets.planning import engineered
from ml4_assets.planning.families.aggregates import plan_aggregates
from ml4_assets.planning.families.preprocessing import plan_clustering
from ml4_assets.planning.families.twins import plan_twins
from ml4_assets.planning.mining import operand_pool
from ml4_assets.recipe import Kind
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.encoders import estimators
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.interactions.arithmetic import Arithmetic
from ml4_assets.steps.interactions.bin import QuantileBin
from ml4_assets.steps.numeric.clustering import Clustering
from ml4_assets.steps.target import Target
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


@pytest.mark.parametrize(
    ("preset", "shares", "cards"),
    [("reference", [3 / 5, 2 / 5], [2, 2]), ("default", [2 / 4, 1 / 4], [2, 1])],
)
def test_a_training_row_counts_itself_only_under_reference(preset, shares, cards):
    cfg = ml4.Ml4Config.preset(preset, stateful_fe={"add_entity_cardinality": True})
    raw = {"user": list("aaabb"), "card": list("xxyxy")}
    data = {"cat_features": ["card"], "key1": "user"}
    draft = draft_of(raw, data=data, stateful_fe=cfg.stateful_fe)
    plan_twins(draft)
    plan_aggregates(draft)
    rows = draft.data
    built = Chain.of(draft.steps[1:]).fit_transform(rows.columns, rows.y, rows.inner_folds())
    assert built["user_CN"][[0, 3]] == pytest.approx(shares)
    assert list(built["card_NUNIQUE_PER_user"][[0, 3]]) == cards


def test_an_exact_mixed_model_is_the_librarys_past_the_limits(monkeypatch):
    pytest.importorskip("statsmodels")
    levels = RNG.integers(6, size=200)
    columns = Columns({"c": Levels.of(map(str, levels))})
    y = Target((RNG.random(200) < levels / 6) * 1.0, 2)

    def fitted(**options):
        step = TargetEncode(columns=("c",), encoders=("GM",), n_classes=2, **options)
        step.fit(columns, y)
        return step.transform(columns)["c_GM"], step.degradations_

    full, _ = fitted()
    monkeypatch.setattr(estimators, "_BINOMIAL_LEVELS", 3)
    assert fitted()[1]
    assert fitted(gm_exact=True) == (pytest.approx(full, abs=1e-3), ())
