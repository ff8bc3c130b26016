import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from tests.tables import dated, orders, quick

EVERYTHING = {
    "stateful_fe": {
        "add_clustering_encoding": True,
        "add_cyclical": True,
        "add_group_rank": True,
        "impute": "median",
    },
    "feature_selection": {"fs_enabled": False},
}


@pytest.mark.parametrize("cells", ["numbers", "words"])
def test_a_raw_column_may_have_the_name_of_any_engineered_one(cells):
    frame, rng = dated(orders(200)), np.random.default_rng(0)
    frame["price"] = frame["price"].mask(frame.index < 9)
    for name in ("work", "home"):
        frame[name] = [f"u{i}@{rng.choice(['gmail.com', 'acme.org'])}" for i in frame.index]
    y, cfg = frame.pop("y"), quick(**EVERYTHING)
    before = ml4.RecipeTransformer(cfg).fit(frame, y)
    names = sorted(set(before.recipe_.provenance) - set(frame))
    own = (
        rng.random((200, len(names)))
        if cells == "numbers"
        else rng.choice([*"abc"], (200, len(names)))
    )
    crowded = frame.join(pd.DataFrame(own, columns=names))

    after = ml4.RecipeTransformer(cfg).fit(crowded, y)
    was, now = before.transform(frame), after.transform(crowded)
    for name in ("city_TE", "day_MONTH", "price_MISSING", "price_CL_DIST", "home_work_MATCH"):
        np.testing.assert_allclose(now[f"{name}_"], was[name])
        assert after.recipe_.provenance[name] == (name,)
    if cells == "numbers":
        np.testing.assert_array_equal(now[names], own)


def test_both_columns_are_used_by_a_saved_scorecard(tmp_path):
    frame = orders(300).rename(columns={"price": "city_WE"})
    cfg = ml4.Ml4Config.preset("scorecard", data={"target_column": "y"})
    ml4.fit(frame, cfg).save(tmp_path)
    reach = ml4.load(tmp_path).points_table().groupby("column")["points"].agg(np.ptp)
    assert reach[["city", "city_WE"]].min() > 3 * reach["noise"]
