import numpy as np
import pandas as pd
import pytest

from ml4_assets import Ml4Config
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.planner import mine_pairs, plan_rows, with_target
from ml4_assets.planning.selection import select

N = 1_200


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 5, size=(N, 5)), columns=list("abcde"))
    X["shop"], X["item"] = rng.choice(list("pqrstu"), N), rng.choice(list("hijklm"), N)
    joint = (X["shop"] + X["item"]).map(
        lambda pair: np.random.default_rng(list(pair.encode())).normal()
    )
    return X, 2 * X["a"] / X["b"] + 2 * joint + X["c"] * (X["shop"] < "s") + rng.normal(size=N) / 4


def rows(X=None, y=None, time=None, **settings):
    X, y = table() if X is None else (X, y)
    cfg = Ml4Config(stateful_fe=settings, feature_selection={"fs_noise_probe": False})
    cfg.split.time_column = time
    frame, cfg = with_target(X, y, cfg)
    return labelled(frame, cfg), cfg


def mined(*arguments, **settings):
    train, cfg = rows(*arguments, **settings)
    return mine_pairs(train, cfg, select(train, cfg))


def names(*arguments, **settings):
    return {candidate.name for candidate in mined(*arguments, **settings).chosen}


def test_planted_interactions_are_minted_and_crosses_get_twins():
    columns = plan_rows(*rows()).columns()
    assert {"a_DI_b", "item$shop", "item$shop_TE", "item$shop_CN"} <= set(columns)


def test_a_lone_twin_takes_the_place_of_its_joint_category():
    train, cfg = rows()
    cfg.target_encoding.regression_target_encoders = ["TE"]
    columns = plan_rows(train, cfg).columns()
    assert "item$shop_TE" in columns
    assert "item$shop" not in columns


def test_mining_can_be_turned_off():
    assert not names(add_tree_guided_interactions=False)


@pytest.mark.parametrize(
    "budget", [{"tgi_concat_max_levels": 35}, {"tgi_concat_min_rows_per_level": 40}]
)
def test_an_over_budget_concat_is_never_minted(budget):
    found = mined(tgi_importance_prune=False, **budget)
    assert "36 levels" in found.refused["item", "shop"]
    assert not any("$" in candidate.name for candidate in found.chosen)


def test_a_number_meets_a_category_through_bins_or_clusters():
    assert "c_BIN$shop" in names(tgi_importance_prune=False)
    assert "c_CL$shop" in names(tgi_importance_prune=False, add_clustering_encoding=True)
    steps = plan_rows(*rows(tgi_importance_prune=False, tgi_bin_fallback_q=4)).steps
    assert [step.params["n_bins"] for step in steps if step.kind == "interactions.bin"] == [4]


def test_operators_are_guarded():
    def operators(X, **settings):
        found = mined(X, table()[1], tgi_importance_prune=False, **settings).chosen
        return {candidate.name for candidate in found if candidate.pair == ("a", "b")}

    X = table()[0]
    assert operators(X) == {"a_PL_b", "a_MI_b", "a_DI_b", "a_MU_b"}
    assert operators(X, tgi_operators=["PL"]) == {"a_PL_b"}
    rescaled = X.assign(a=X["a"] * 1e9)
    assert operators(rescaled, tgi_scale_ratio_mi_threshold=100) == {"a_MU_b"}
    assert len(operators(rescaled, tgi_scale_ratio_mi_threshold=1e10)) == 4
    zeros = X.assign(b=X["b"].mask(X["b"] < 1.5, 0))
    assert "b_DI_a" in operators(zeros)
    assert "a_DI_b" in operators(zeros, tgi_di_zero_fraction_threshold=0.5)


def test_budgets_bind():
    assert len(mined(tgi_top_k_pairs=2).considered) == 2
    assert all(mined().scores[pair] >= 0.1 for pair in mined(tgi_min_pair_score=0.1).considered)
    assert len(names(tgi_importance_prune=False, tgi_max_total_candidates=7)) == 7
    assert len(names(tgi_max_final_survivors=1)) == 1
    assert len(mined(tgi_mining_depth=2).scores) < len(mined().scores)


def test_one_operator_is_kept_per_pair_unless_more_are_allowed():
    def most(**settings):
        return pd.Series([c.pair for c in mined(**settings).chosen]).value_counts().max()

    assert most() == 1
    assert most(tgi_max_variants_per_pair=3) > 1


def test_the_feedback_round_finds_pairs_that_were_crowded_out():
    def width(**settings):
        settings = {"tgi_top_k_pairs": 1, "tgi_feedback_top_operand_fraction": 1, **settings}
        steps = plan_rows(*rows(**settings)).steps
        return sum(len(step.outputs) for step in steps if step.kind.startswith("interactions"))

    first = width()
    assert width(add_tgi_feedback_round=True) > first
    assert width(add_tgi_feedback_round=True, tgi_round2_max_candidates=0) == first
    assert width(add_tgi_feedback_round=True, tgi_feedback_top_operand_fraction=0.1) == first


def test_columns_that_do_not_lower_held_out_loss_are_refused():
    X, _ = table()
    y = X["a"] + np.random.default_rng(1).normal(size=N)
    found = mined(X, y, tgi_min_gain=0.02)
    assert not found.chosen
    assert all("held-out loss" in reason for reason in found.refused.values())
    assert names(X, y, tgi_min_gain=None)


def combinations():
    """A label that every pair of five categories tells something of, and three tell more of."""
    rng = np.random.default_rng(0)
    codes = rng.integers(6, size=(5, 2_000))
    X = pd.DataFrame(
        {name: [f"{name}{c}" for c in row] for name, row in zip("pqrst", codes, strict=True)}
    )
    pairs = sum(rng.normal(size=(6, 6))[codes[i], codes[i + 1]] for i in range(4))
    return X, pairs + rng.normal(size=(6, 6, 6))[codes[0], codes[1], codes[2]]


def test_where_pairs_gain_much_more_columns_are_joined():
    def lengths(**settings):
        return [len(candidate.operands) for candidate in mined(*combinations(), **settings).chosen]

    assert {"p", "q", "r"} in [set(c.operands) for c in mined(*combinations()).chosen]
    assert max(lengths()) == 4
    assert max(lengths(tgi_max_joint_columns=2)) == 2
    assert lengths(tgi_max_longer_joints=2).count(3) == 2


def test_a_sort_that_pays_does_not_carry_one_that_does_not():
    X, _ = table()
    noise = np.random.default_rng(1).normal(size=N)
    found = mined(X, 4 * X["a"] / X["b"] + noise / 4)
    assert "a_DI_b" in {candidate.name for candidate in found.chosen}
    assert not any(candidate.binned for candidate in found.chosen)


def test_what_moves_with_time_is_not_combined_but_for_the_span_between_dates():
    X, _ = table()
    wait = np.random.default_rng(1).integers(60, size=N)
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(N) // 8, unit="D")
    X["booked"], X["serial"] = X["day"] - pd.to_timedelta(wait, unit="D"), np.arange(N) / 7
    y = wait / 10 + X["a"] * X["serial"] / 100 + (X["day"].dt.weekday > 4) * (X["shop"] < "s") * 5
    found = mined(
        X,
        y,
        "day",
        tgi_importance_prune=False,
        tgi_top_k_pairs=200,
        tgi_min_pair_score=0,
        tgi_max_total_candidates=999,
    )
    derived = {candidate.name for candidate in found.chosen}
    assert {name for name in derived if "SINCE" in name} == {"booked_DAYS_SINCE_MI_day_DAYS_SINCE"}
    assert not any("serial" in name or "day_DAY_" in name for name in derived)
    assert any(name.startswith("day_") and name.endswith("$shop") for name in derived)
    assert found.refused["a", "serial"] == "serial moves with time"


def test_joint_categories_that_would_be_spelled_alike_are_minted_once():
    X, y = combinations()
    # The first three columns, joined, spell the same name as the last two.
    X.columns = ["$".join("x" * n) for n in (2, 3, 7, 1, 11)]
    chosen = mined(X, y).chosen
    assert max(len(candidate.operands) for candidate in chosen) > 2
    assert len({candidate.name for candidate in chosen}) == len(chosen)
