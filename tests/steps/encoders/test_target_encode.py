import category_encoders as ce
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from ml4_assets.columns import Columns
from ml4_assets.columns.values import to_levels
from ml4_assets.splits import Isolation
from ml4_assets.steps.base import InnerFolds
from ml4_assets.steps.encoders import estimators
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.target import Target

CODES = ["TE", "WE", "ME", "JS", "LO", "CN", "GM"]
LIBRARY = {
    "TE": ce.TargetEncoder,
    "ME": lambda: ce.MEstimateEncoder(m=20),
    "JS": ce.JamesSteinEncoder,
    "LO": ce.LeaveOneOutEncoder,
    "CN": lambda: ce.CountEncoder(normalize=True),
    "GM": ce.GLMMEncoder,
}


def table(cells):
    return Columns({"c": to_levels(np.array(cells, dtype=object))})


def fitted(cells, y, *codes, n_classes=2, **params):
    step = TargetEncode(columns=("c",), encoders=codes, n_classes=n_classes, **params)
    step.fit(table(cells), Target(np.asarray(y, dtype=float), n_classes))
    return step


def trained(cells, y, code, groups=None):
    step = TargetEncode(columns=("c",), encoders=(code,), n_classes=2)
    inner = InnerFolds(Isolation(len(y), groups=groups).inner(), isolated=groups is not None)
    return step.fit_transform(table(cells), Target(y.astype(float), 2), inner)[f"c_{code}"]


def draw(n_rows=300):
    """Levels of very different sizes, one of them missing and one of a single row."""
    rng = np.random.default_rng(0)
    codes = np.append(np.minimum(rng.geometric(0.3, n_rows - 1), 8), 0)
    cells = np.array(["a", "b", np.nan, *"cdefgh"], dtype=object)[codes]
    return cells, codes % 3 - 1 + rng.normal(size=n_rows)


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("code", LIBRARY)
def test_serving_values_are_the_librarys_own(code, n_classes):
    cells, signal = draw()
    y = (signal > 0).astype(float) if n_classes else signal
    scored = [*"abcdefgh", np.nan, "unseen"]
    library = LIBRARY[code]().fit(pd.DataFrame({"c": cells}), pd.Series(y))
    np.testing.assert_allclose(
        fitted(cells, y, code, n_classes=n_classes).transform(table(scored))[f"c_{code}"],
        library.transform(pd.DataFrame({"c": scored}))["c"],
        rtol=0,
        atol=1e-9,
    )


def test_the_sigmoid_knobs_are_the_librarys():
    cells, y = draw()
    knobs = {"min_samples_leaf": 3, "smoothing": 4}
    frame = pd.DataFrame({"c": cells})
    np.testing.assert_allclose(
        fitted(cells, y, "TE", n_classes=0, **knobs).transform(table(cells))["c_TE"],
        ce.TargetEncoder(**knobs).fit(frame, y).transform(frame)["c"],
        atol=1e-9,
    )


def test_weight_of_evidence_pools_rare_levels_and_shrinks_the_rest():
    cells = ["big"] * 60 + ["edge"] * 20 + ["r1"] * 19 + ["r2"] * 5
    y = [1] * 45 + [0] * 35 + [1] * 19 + [0] * 5
    pooled = pd.DataFrame({"c": cells[:80] + ["pool"] * 24})
    raw = ce.WOEEncoder().fit(pooled, pd.Series(y)).transform(pooled)["c"][[0, 60, 80, 80]]
    sizes = np.array([60, 20, 24, 24])
    served = fitted(cells, y, "WE").transform(table(["big", "edge", "r1", "r2", "unseen"]))
    np.testing.assert_allclose(served["c_WE"], [*raw * sizes / (sizes + 20), 0], atol=1e-9)


@pytest.mark.parametrize(("params", "m"), [({}, 20), ({"prior_count": 2}, 2)])
def test_a_level_of_m_rows_is_halfway_to_the_prior(params, m):
    step = fitted(["a"] * m + ["b"] * 3 * m, [1] * m + [0] * 3 * m, "ME", **params)
    assert step.transform(table(["a"]))["c_ME"] == pytest.approx([(1 + 0.25) / 2])


@pytest.mark.parametrize("code", [code for code in CODES if code != "CN"])
def test_a_slot_means_one_class_even_where_a_class_is_absent(code):
    cells, y = ["a"] * 30 + ["b"] * 30, np.repeat([1, 2], 30)
    served = fitted(cells, y, code, "CN", n_classes=3).transform(table(["a", "b"]))
    assert list(served) == [f"c_{code}_0", f"c_{code}_1", f"c_{code}_2", "c_CN"]
    assert list(served[f"c_{code}_0"]) == [0, 0]
    alone = fitted(cells, y == 2, code).transform(table(["a", "b"]))[f"c_{code}"]
    np.testing.assert_allclose(served[f"c_{code}_2"], alone)
    assert alone[1] > alone[0]


def test_an_integer_regression_gets_one_column():
    step = fitted(["a", "b"] * 50, np.arange(100), "TE", n_classes=0)
    assert list(step.transform(table(["a"]))) == ["c_TE"]


@pytest.mark.parametrize("n_levels", [3, 1000], ids=["three levels", "one per row"])
@pytest.mark.parametrize("code", CODES)
def test_a_tree_finds_nothing_in_the_encodings_of_random_labels(code, n_levels):
    y = np.random.default_rng(0).integers(2, size=1000)
    encoded = trained([f"v{row % n_levels}" for row in range(1000)], y, code)[:, np.newaxis]
    # Judged on the rows it learned from: any trace of a row's own label would show.
    tree = DecisionTreeClassifier().fit(encoded, y)
    assert roc_auc_score(y, tree.predict_proba(encoded)[:, 1]) < 0.58


@pytest.mark.parametrize("code", CODES)
def test_a_copy_of_the_group_key_carries_nothing_of_its_own_groups_labels(code):
    groups = np.repeat(np.arange(8), 25)
    y = groups % 2
    own = groups == 3
    flipped = np.where(own, 1 - y, y)
    before, after = (trained(groups, labels, code, groups)[own] for labels in (y, flipped))
    np.testing.assert_allclose(before, after, equal_nan=False)


def test_every_spelling_of_missing_is_one_level_and_namibia_is_another():
    step = fitted([None] * 30 + ["NA"] * 30, [1] * 30 + [0] * 30, "TE")
    *missing, namibia = step.transform(table([None, np.nan, pd.NA, "null", "NA"]))["c_TE"]
    assert len(set(missing)) == 1
    assert missing[0] > 0.5 > namibia


def test_an_unseen_level_has_the_prior_and_no_count():
    served = fitted(list("aabb"), [1, 0, 0, 0], "TE", "CN").transform(table(["z"]))
    assert (list(served["c_TE"]), list(served["c_CN"])) == ([0.25], [0])


def test_an_identifier_is_one_level_however_it_is_typed():
    step = fitted([17, 17, 18], [1, 1, 0], "CN")
    assert list(step.transform(table([17.0, "17", 17]))["c_CN"]) == [2 / 3] * 3


def test_a_training_row_is_left_out_of_its_own_count():
    counts = trained(list("aaabc"), np.array([0, 1, 0, 1, 0]), "CN")
    assert list(counts) == [0.5, 0.5, 0.5, 0, 0]


def test_a_large_mixed_model_is_approximated_on_the_same_scale_and_says_so(monkeypatch):
    cells, signal = draw(600)
    exact = fitted(cells, signal > 0, "GM")
    monkeypatch.setattr(estimators, "_BINOMIAL_LEVELS", 5)
    rough = fitted(cells, signal > 0, "GM")
    values = [step.transform(table(cells))["c_GM"] for step in (exact, rough)]
    assert np.polyfit(*values, 1)[0] == pytest.approx(1, abs=0.25)
    assert (exact.degradations_, rough.degradations_[0].columns) == ((), ("c_GM",))

    monkeypatch.setattr(estimators, "_LINEAR_LEVELS", 3)
    served = fitted(cells, signal > 0, "GM").transform(table(["b", np.nan, "c", "d", "e"]))
    assert list(served["c_GM"] != 0) == [True, True, True, False, False]


def test_a_mixed_model_that_finds_no_variance_between_levels_gives_the_prior(monkeypatch):
    from statsmodels.regression.mixed_linear_model import MixedLM

    fit = MixedLM.fit

    def at_the_boundary(model):
        """End where the optimiser does on a million rows of noise."""
        result = fit(model)
        result._results.cov_re = np.zeros((1, 1))
        return result

    monkeypatch.setattr(MixedLM, "fit", at_the_boundary)
    cells, y = draw()
    assert not fitted(cells, y, "GM", n_classes=0).transform(table(cells))["c_GM"].any()
