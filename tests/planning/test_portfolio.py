"""The members that the planner picks."""

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.columns.frames import frame_columns
from ml4_assets.model.symmetric_trees import SymmetricTrees
from ml4_assets.planning import portfolio
from tests.drafts import draft_of
from tests.tables import orders, quick

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")


def picked(n_rows=400, n_levels=5, monotone=None, **sections):
    raw = {"x": np.arange(400.0), "shop": [f"s{i % n_levels}" for i in range(400)]}
    draft = draft_of(raw, data={"num_features": ["x"], "cat_features": ["shop"]}, **sections)
    draft.n_rows, draft.monotone = n_rows, monotone or {}
    portfolio.plan_portfolio(draft)
    return {family: len(members) for family, members in draft.portfolio.items()}


@pytest.mark.parametrize(
    ("table", "members"),
    [
        ({}, {"GBM": 1, "LR": 1, "CAT": 2, "XT": 1, "KERNEL": 1}),
        ({"n_levels": 200}, {"GBM": 3, "LR": 1, "CAT": 1, "KERNEL": 1}),
        ({"n_rows": 30_000}, {"GBM": 3, "LR": 1, "CAT": 1, "KERNEL": 1}),
        ({"n_rows": 30_000, "n_levels": 200}, {"GBM": 3, "LR": 1, "CAT": 1}),
        ({"n_rows": 1_000_000}, {"GBM": 3, "LR": 1}),
        ({"monotone": {"x": 1}}, {"GBM": 1, "LR": 1, "CAT": 2, "XT": 1}),
        ({"training": {"models": ["XT"]}}, {}),
    ],
)
def test_size_and_make_up_decide(table, members):
    assert picked(**table) == members


@pytest.mark.parametrize("torch", [True, None])
def test_the_extended_portfolio_has_a_network_if_torch_is_installed(monkeypatch, torch):
    monkeypatch.setattr(portfolio, "find_spec", {"torch": torch}.get)
    assert ("TABM" in picked(training={"portfolio": "extended"})) == bool(torch)


def test_the_recipe_records_the_members_and_they_are_the_ones_trained():
    frame = orders(300, "regression")
    model = ml4.fit(frame, quick(training={"models": [], "hyperparameters": {}}))
    recipe = ml4.FeatureRecipe.from_json(model.recipe.to_json())
    assert "Portfolio: 'GBM', 'LR', 'CAT', 'XT', 'KERNEL'" in recipe.explain()
    assert [member.get("depth") for member in recipe.portfolio["CAT"]] == [None, 4]
    names = ["GBM", "LR", "CAT", "CAT_2", "XT", "KERNEL"]
    assert [s.name for s in model.settings.standings] == names
    assert recipe.features("XT") == recipe.features("LR") != recipe.features("GBM")
    assert sum(isinstance(member.scorer, SymmetricTrees) for member in model.members) == 2
    np.testing.assert_allclose(model.reasons(frame, base=True).sum(axis=1), model.predict(frame))


def test_a_table_of_many_columns_gets_fewer_and_coarser_members():
    raw = {f"x{i}": np.arange(40.0) for i in range(200)}
    draft = draft_of(raw, data={"num_features": list(raw)})
    portfolio.plan_portfolio(draft)
    assert list(draft.portfolio) == ["GBM", "LR", "CAT"]
    assert [member["max_bin"] for member in draft.portfolio["GBM"]] == [31]


def test_every_booster_of_the_extended_portfolio_obeys_a_monotone_constraint():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=500), "z": rng.normal(size=500)})
    frame["c"] = rng.choice(list("abcd"), 500)
    frame["y"] = frame.eval("x + sin(4 * x) + z * (c == 'a')") + 0.3 * rng.normal(size=500)
    sections = {"data": {"target_column": "y"}, "constraints": {"monotone": {"x": 1}}}
    model = ml4.fit(frame, ml4.Ml4Config(**sections, training={"portfolio": "extended"}))
    moved = [frame.assign(x=at) for at in np.linspace(-3, 3, 40)]
    rows = [model.engineer(frame_columns(each, model.chain.inputs[0])) for each in moved]
    for member in model.members:
        assert np.diff([member.predict(each) for each in rows], axis=0).min() >= -1e-9, member.name
