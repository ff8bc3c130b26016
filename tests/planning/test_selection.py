import numpy as np
import pandas as pd
import pytest

from ml4_assets import Ml4Config
from ml4_assets.planning import instruments
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.planner import plan_rows, with_target
from ml4_assets.planning.selection import select
from ml4_assets.recipe import Locus
from tests.drafts import draft_of


def wide(n_rows=1_500, n_columns=40):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    return frame, frame["x0"] + frame["x1"] + rng.normal(size=n_rows) > 0


def rows(X, y, sections=None, **settings):
    settings = {"fs_noise_probe": False, "fs_rounds": 20, **settings}
    frame, cfg = with_target(X, y, Ml4Config(feature_selection=settings).updated(**sections or {}))
    return labelled(frame, cfg), cfg


def selected(*arguments, **settings):
    return select(*rows(*arguments, **settings))


def test_a_harmless_prune_is_measured_and_kept():
    selection = selected(*wide(), fs_min_features=5, fs_max_features=5)
    assert len(selection.survivors) == 5
    assert set(selection.ranking[:2]) == {"x0", "x1"}
    assert (selection.probe.metric, selection.probe.n_holdout) == ("gini", 300)
    assert not selection.probe.reverted


def test_a_harmful_prune_is_reverted_unless_the_margin_is_zero():
    selection = selected(*wide(), fs_min_features=1, fs_max_features=1)
    assert selection.probe.reverted
    assert len(selection.survivors) == 40
    forced = selected(*wide(), fs_min_features=1, fs_max_features=1, fs_revert_margin=0)
    assert (len(forced.survivors), forced.probe) == (1, None)


def test_a_probe_with_no_skill_keeps_every_column():
    X, _ = wide()
    selection = selected(X, np.random.default_rng(1).normal(size=len(X)), fs_max_features=5)
    assert selection.probe.full_score <= 0
    assert len(selection.survivors) == 40


def test_a_thin_carve_is_unmeasured_and_says_so(caplog):
    selection = selected(*wide(n_rows=300), fs_max_features=10)
    assert (len(selection.survivors), selection.probe) == (10, None)
    assert "unmeasured" in caplog.text


@pytest.mark.parametrize("settings", [{"fs_min_features": 40}, {"fs_enabled": False}])
def test_the_pass_can_be_unarmed(settings):
    assert len(selected(*wide(), fs_max_features=3, **settings).survivors) == 40


def test_a_smaller_importance_share_keeps_fewer():
    assert len(selected(*wide(), fs_min_features=1, fs_importance_share=0.5).survivors) == 2


def test_rounds_and_sample_size_reach_the_ranker():
    rankings = {
        selected(*wide(), fs_revert_margin=0, **settings).ranking
        for settings in ({}, {"fs_rounds": 2}, {"fs_sample_rows": 500})
    }
    assert len(rankings) == 3


def test_catboost_saves_a_categorical_with_two_rows_per_level():
    X, _ = wide(n_rows=3_000, n_columns=60)
    rng = np.random.default_rng(1)
    X["shop"] = [f"s{level}" for level in rng.permutation(len(X)) // 2]
    y = X["shop"].map(dict(zip(X["shop"], rng.integers(2, size=len(X)), strict=True)))
    assert selected(X, y).ranking.index("shop") <= 1
    assert "shop" in selected(X, y, fs_revert_margin=0).survivors
    assert "shop" not in selected(X, y, fs_rankers=["lgbm"], fs_revert_margin=0).survivors


def test_structural_roles_are_rescued_and_lag_roles_only_when_enabled():
    X, y = wide()
    X["x9"] = np.arange(len(X)) % 7

    def survivors(enabled):
        sections = {
            "constraints": {"monotone": {"x7": 1}},
            "temporal": {"enabled": enabled, "lag_features": ["x8"]},
            "data": {"key1": "x9"},
        }
        return set(selected(X, y, sections, fs_min_features=2, fs_max_features=2).survivors)

    assert survivors(enabled=False) == {"x0", "x1", "x7", "x9"}
    assert survivors(enabled=True) == {"x0", "x1", "x7", "x8", "x9"}


def test_the_correlation_filter_reads_declared_numbers_only():
    X, y = wide()
    X["copy"] = X["x0"] + 0.1 * X["x5"]
    X["store"] = np.arange(len(X)) % 100
    X["region"] = X["store"] // 10
    sections = {"data": {"cat_features": ["store", "region"]}}
    keep_all = {"fs_min_features": 42, "fs_importance_share": 1, "fs_rankers": ["lgbm"]}
    dropped = selected(X, y, sections, **keep_all).dropped
    assert [name for name, why in dropped.items() if "correlated" in why] in (["copy"], ["x0"])
    lenient = selected(X, y, sections, overcorrelated_threshold=0.9999, **keep_all).dropped
    assert not any("correlated" in why for why in lenient.values())


def test_constant_columns_and_duplicate_categoricals_go():
    X, y = wide(n_columns=2)
    X["short"] = np.tile(["a", "b", "c"], 500)
    X["long"] = X["short"].map({"a": "north", "b": "south", "c": "east"})
    X["same"], X["empty"] = 1, None
    assert selected(X, y).dropped == {
        "empty": "constant",
        "same": "constant",
        "short": "duplicate of 'long'",
    }
    assert "short" in selected(X, y, drop_duplicate_categoricals=False).survivors


def test_the_noise_probe_reports_and_never_prunes():
    selection = selected(*wide(n_columns=8), fs_noise_probe=True)
    assert max(selection.noise_losses.values()) == 3
    assert not {"x0", "x1"} & set(selection.noise_losses)
    assert len(selection.survivors) == 8


def test_the_engineered_pass_drops_in_both_loci_and_spares_what_steps_read():
    X, y = wide(n_columns=6)
    X["shop"] = np.tile(["a", "b", "c", "d", "e"], 300)
    sections = {"stateful_fe": {"add_clustering_encoding": True}}
    settings = {"fs_min_features": 8, "fs_max_features": 8}
    recipe = plan_rows(*rows(X, y, sections, fs_engineered=True, **settings))
    first, last = recipe.global_steps()[-1], recipe.fold_local_spec_for("GBM").steps[-1]
    assert (first.step_id, last.step_id) == ("fs_engineered", "fs_engineered_fold_local")
    assert set(recipe.dropped_engineered_features) == {*first.drops, *last.drops}
    assert not set(first.drops) & {name for step in recipe.steps for name in step.inputs}
    assert not set(recipe.dropped_engineered_features) & set(recipe.columns())
    assert recipe.engineered_selection_probe.kept_score > 0.5
    assert plan_rows(*rows(X, y, sections, **settings)).dropped_engineered_features == ()


def test_a_fold_local_step_whose_outputs_all_lost_is_removed():
    X, y = wide(n_columns=2)
    X["shop"] = np.tile(["a", "b", "c"], 500)
    sections = {"stateful_fe": {"add_tree_guided_interactions": False}}
    settings = {"fs_engineered": True, "fs_min_features": 3, "fs_max_features": 2}
    recipe = plan_rows(*rows(X, y, sections, **settings))
    assert "target_encode" not in [step.kind for step in recipe.steps]
    assert (recipe.steps[-1].locus, recipe.steps[-1].drops) == (
        Locus.FOLD_LOCAL,
        ("shop_CN", "shop_TE"),
    )


@pytest.mark.parametrize("ranker", ["lgbm", "catboost"])
def test_a_rough_look_at_many_columns_still_finds_those_that_matter(ranker, monkeypatch):
    monkeypatch.setattr(instruments, "_MANY_COLUMNS", 10)
    monkeypatch.setattr(instruments, "_ROWS_A_TREE", 300)
    rng = np.random.default_rng(0)
    raw = {f"x{i}": rng.normal(size=1_000) for i in range(40)}
    y = raw["x7"] + abs(raw["x30"]) * 2 + rng.normal(size=1_000)
    draft = draft_of(raw, y, n_classes=0, data={"num_features": list(raw)})
    table = instruments.Table(draft.data.columns, list(raw))
    shares = instruments.importance(ranker, draft.data, table, draft.cfg, rounds=30)
    assert set(np.argsort(shares)[-2:]) == {7, 30}
