"""Effects, weak segments, the confusion matrix and thresholds."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import ml4_assets as ml4
from ml4_assets.columns import Columns, Levels
from ml4_assets.evaluation.curves import confusion, thresholds
from ml4_assets.evaluation.weak_segments import weak_segments
from tests.evaluation.scores import scored
from tests.tables import quick

HOSTILE = "<script>$x$</script>"


@pytest.fixture(scope="module")
def model():
    """The target is 2 * size, and 5 more in the south, where it is also noisier."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"size": rng.uniform(0, 10, 1_500), "idle": rng.normal(size=1_500)})
    rows[HOSTILE] = rng.choice(["north", "south", "east"], len(rows))
    south = rows[HOSTILE] == "south"
    rows["y"] = 2 * rows["size"] + 5 * south + rng.normal(size=len(rows)) * (1 + 3 * south)
    training = {"permutation_importance": True, "models": ["LR"]}
    return ml4.fit(rows, quick(data={"target_column": "y"}, training=training))


def test_effects_follow_the_truth_and_leave_out_what_does_not_matter(model):
    effects = dict(list(model.effects().groupby("column")))
    assert set(effects) == {"size", HOSTILE} == set(model.measures["clear_importance"])
    slope = np.polyfit(effects["size"]["value"].astype(float), effects["size"]["prediction"], 1)[0]
    assert slope == pytest.approx(2, abs=0.15)
    levels = effects[HOSTILE].set_index("value")["prediction"]
    assert levels["south"] - levels["north"] == pytest.approx(5, abs=0.7)


def test_the_noisy_segment_is_found(model):
    [found] = model.segments().itertuples()
    assert found.segment == f"{HOSTILE} is south"
    assert found.error / found.error_elsewhere == pytest.approx(4, rel=0.3)


def test_a_notebook_shows_scores_and_steps_with_names_as_text(model):
    assert f"{model.measures['holdout']['rmse']:.4g}" in model._repr_html_()
    assert all(step.step_id in model.recipe._repr_html_() for step in model.recipe.steps[:1])
    for shown in (model._repr_html_(), model.recipe._repr_html_()):
        assert "&lt;script&gt;" in shown
        assert "<script>" not in shown


def test_a_model_stored_without_effects_says_so_and_still_displays():
    old = ml4.load(Path(__file__).parents[1] / "formats" / "v1" / "rf.ml4")
    assert "baseline" in old._repr_html_()
    with pytest.raises(ml4.InputError, match="Train it again"):
        old.effects()


def found_in(errors, columns, **keys):
    judged = scored(errors, np.zeros((len(errors), 1)), **keys)
    judged = replace(judged, data=judged.data.having(Columns(columns)))
    return [segment["segment"] for segment in weak_segments(judged, columns)]


def test_a_model_that_is_equally_good_everywhere_has_no_weak_segment():
    alarms = 0
    for rng in map(np.random.default_rng, range(40)):
        columns = {f"x{i}": rng.normal(size=400) for i in range(8)}
        alarms += bool(found_in(rng.standard_t(3, 400), columns))
    assert alarms <= 2


def test_rows_of_one_group_are_one_piece_of_evidence():
    rng, groups = np.random.default_rng(0), np.arange(2_000) // 100
    errors, columns = rng.normal(size=20)[groups], {"x": rng.normal(size=20)[groups]}
    assert found_in(errors, columns)
    assert not found_in(errors, columns, groups=groups)


def test_a_segment_may_take_two_conditions_or_be_the_missing_cells():
    rng = np.random.default_rng(0)
    flag, shop = rng.integers(2, size=4_000) * 1.0, rng.choice(list("abc"), 4_000)
    age = np.where(rng.random(4_000) < 0.05, np.nan, rng.normal(size=4_000))
    errors = rng.normal(size=4_000) * np.where((flag == 1) & (shop == "b") | np.isnan(age), 5, 1)
    found = found_in(errors, {"flag": flag, "shop": Levels.of(shop), "age": age})
    assert {frozenset(text.split(" and ")) for text in found} == {
        frozenset({"shop is b", "flag > 0"}),
        frozenset({"age is missing"}),
    }


def test_the_confusion_matrix_has_every_class():
    rng = np.random.default_rng(0)
    y, scores, weights = rng.integers(8, size=300), rng.dirichlet([1] * 9, 300), rng.random(300)
    wanted = metrics.confusion_matrix(y, scores.argmax(1), labels=range(9), sample_weight=weights)
    assert np.array(confusion(scored(y, scores, 9, weights))) == pytest.approx(wanted)


def test_each_threshold_has_its_precision_and_recall():
    rng = np.random.default_rng(0)
    stated = rng.random(500) ** 3
    y = rng.random(500) < stated
    table = thresholds(scored(y, np.column_stack([1 - stated, stated]), 2))
    assert [row["threshold"] for row in table if row["in_use"]] == [0.5]
    for row in table:
        flagged = stated >= row["threshold"]
        assert (row["flagged"], row["precision"], row["recall"]) == pytest.approx(
            (flagged.mean(), metrics.precision_score(y, flagged), metrics.recall_score(y, flagged))
        )
