from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ml4_assets.columns import Columns, Levels
from ml4_assets.planning.families.aggregates import plan_aggregates
from ml4_assets.splits import Isolation
from ml4_assets.steps.chain import Chain
from tests.drafts import draft_of

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "g": np.repeat(["a", "b", "tiny"], [60, 36, 4]),
        "h": RNG.choice(list("pq"), 100),
        "x": np.where(RNG.random(100) < 0.1, np.nan, RNG.integers(30, size=100)),
        "z": RNG.normal(size=100),
    }
)
ROLES = {"cat_features": ["g", "h"], "num_features": ["x", "z"]}
LOGINS = {"user": [*"aaaabb", "c", None], "ip": ["1", "1", "2", None, "3", "3", "4", "5"]}


def planned(raw=FRAME, data=ROLES, ranked=(), monotone=(), **knobs):
    draft = draft_of(dict(raw), data=data, stateful_fe=knobs)
    draft.ranked_pairs, draft.monotone = ranked, dict(monotone)
    plan_aggregates(draft)
    return draft


def names(**options):
    return [output.name for step in planned(**options).steps[1:] for output in step.outputs]


def run(draft, scored=None, times=None):
    """Return the training rows' columns, and those of scored rows."""
    data = replace(draft.data, isolation=Isolation(len(draft.data), times=times))
    chain = Chain.of(draft.steps[1:])
    trained = chain.fit_transform(data.columns, data.y, data.inner_folds())
    return trained, chain.transform(Columns(scored) if scored else data.columns)


@pytest.mark.parametrize("agg", ["MEAN", "MEDIAN", "STD", "MIN", "MAX", "SUM", "NUNIQUE"])
def test_unshrunk_summaries_are_those_of_pandas(agg):
    knobs = {"cv_cat_num_alpha": 0, "cv_cat_num_min_group_count": 1}
    served = run(planned(add_cv_cat_num=True, cv_cat_num_aggregations=[agg], **knobs))[1]
    for num, cat in ("xg", "xh", "zg"):
        expected = FRAME.groupby(cat)[num].transform(agg.lower())
        np.testing.assert_allclose(served[f"{num}_{agg}_PER_{cat}"], expected)


def test_summaries_shrink_and_small_or_unseen_groups_get_the_overall_one():
    draft = planned(add_cv_cat_num=True, cv_cat_num_aggregations=["MEAN", "SUM"])
    groups, zeros = Levels.of(["a", "tiny", "new"]), np.zeros(3)
    served = run(draft, {"g": groups, "h": groups, "x": zeros, "z": zeros})[1]
    overall = FRAME.z.mean()
    shrunk = (FRAME.z[:60].sum() + 10 * overall) / 70
    np.testing.assert_allclose(served["z_MEAN_PER_g"], [shrunk, overall, overall])
    assert served["z_SUM_PER_g"][2] == pytest.approx(FRAME.z.sum() / 3)


@pytest.mark.parametrize("grid_size", [4, 101])
def test_ranks_are_percentiles_to_the_grids_resolution(grid_size):
    knobs = {"group_rank_grid_size": grid_size, "group_rank_min_group_count": 1}
    ranks = run(planned(add_group_rank=True, **knobs))[1]["x_RANK_PER_g"]
    exact = FRAME.groupby("g").x.rank(method="max", pct=True)
    expected = np.maximum(np.floor(exact * grid_size + 1e-9), 1) / grid_size
    np.testing.assert_allclose(ranks, expected)


def test_a_small_group_is_ranked_against_all_rows():
    ranks = run(planned(add_group_rank=True))[1]["z_RANK_PER_g"]
    np.testing.assert_allclose(ranks[-4:], FRAME.z.rank(pct=True)[-4:], atol=0.01)


def test_fan_out_counts_other_rows_in_training_as_it_will_in_scoring():
    def counts(**knobs):
        roles = {"key1": "user", "cat_features": ["ip"]}
        draft = planned(LOGINS, roles, add_entity_cardinality=True, **knobs)
        return [columns["ip_NUNIQUE_PER_user"] for columns in run(draft)]

    nan = np.nan
    np.testing.assert_equal(counts(), [[2, 2, 1, 2, 1, 1, nan, nan], [2, 2, 2, 2, 1, 1, 1, nan]])
    np.testing.assert_equal(counts(entity_cardinality_min_group_count=3)[1], [2] * 4 + [nan] * 4)


def test_in_a_forward_run_no_training_row_sees_later_rows():
    knobs = {"add_cv_cat_num": True, "add_group_rank": True, "add_entity_cardinality": True}
    changed = FRAME.copy()
    changed.loc[90:, ["g", "h", "x", "z"]] = ["a", "new", 99.0, 99.0]
    before, after = (
        run(planned(frame, {**ROLES, "key1": "g"}, **knobs), times=np.arange(100.0))[0]
        for frame in (FRAME, changed)
    )
    for name in set(before) - set(FRAME):
        np.testing.assert_array_equal(before[name][:90], after[name][:90])
        assert np.isfinite(before[name][20:60]).any()


def test_budgets_go_to_the_mined_pairs_and_then_by_name():
    assert names() == []
    ranked = [("x", "z"), ("h", "z")]
    assert names(add_cv_cat_num=True, cv_cat_num_max_candidates=3, ranked=ranked) == [
        "z_MEDIAN_PER_h",
        "z_STD_PER_h",
        "x_MEDIAN_PER_g",
    ]
    assert names(add_group_rank=True, group_rank_max_candidates=1) == ["x_RANK_PER_g"]
    keyed = {"data": {**ROLES, "key1": "g", "key2": "h"}, "add_entity_cardinality": True}
    assert names(**keyed) == ["g_NUNIQUE_PER_h", "h_NUNIQUE_PER_g"]
    assert names(**keyed, entity_cardinality_max_candidates=1) == ["g_NUNIQUE_PER_h"]


def test_a_monotone_column_is_not_summarised():
    assert names(add_group_rank=True, monotone={"x": 1}) == ["z_RANK_PER_g", "z_RANK_PER_h"]
