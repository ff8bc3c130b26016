import category_encoders as ce
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.encoders.binary import BinaryEncode
from ml4_assets.steps.encoders.cat_impute import CatImpute
from ml4_assets.steps.encoders.contrast import ContrastEncode
from ml4_assets.steps.encoders.hashing import HashEncode
from ml4_assets.steps.encoders.label import LabelEncode
from ml4_assets.steps.encoders.one_hot import OneHot
from ml4_assets.steps.encoders.ordinal import OrdinalEncode, natural_order


def table(cells):
    return Columns({"c": Levels.of(cells)})


def encode(step, cells, scored):
    step.fit(table(cells))
    return np.column_stack(list(step.transform(table(scored)).values())).tolist()


@given(st.lists(st.sampled_from([*"abcd", None]), min_size=1), st.randoms())
def test_renaming_and_reordering_the_values_changes_nothing(cells, random):
    column = Levels.of(cells)
    order = np.array(random.sample(range(len(column.values)), len(column.values)), dtype=int)
    names = np.array([f"key{i}" for i in range(len(order))], dtype=object)
    renamed = Levels(np.append(order, -1)[column.codes], names)
    for step in (
        LabelEncode(columns=("c",)),
        OneHot(n_levels={"c": 2}, pooled=("c",)),
        BinaryEncode(n_bits={"c": 2}),
        ContrastEncode(n_levels={"c": 3}, encoders=("HE",)),
    ):
        np.testing.assert_equal(*(step.fit_transform(Columns({"c": c})) for c in (column, renamed)))


def test_labels_count_from_the_commonest_with_missing_as_a_level():
    cells = ["x", "b", None, None, None, "a", "a", "b"]
    labels = encode(LabelEncode(columns=("c",)), cells, [None, "b", "a", "x", "new"])
    assert labels == [[0], [1], [2], [3], [-1]]


def test_a_level_that_only_other_rows_hold_is_unknown():
    whole, step = table(["a", "b", None]), LabelEncode(columns=("c",))
    step.fit(whole.take(np.array([1])))
    assert list(step.transform(whole)["c_LABEL"]) == [-1, 0, -1]


def test_one_hot_pools_and_dummies_drop_the_commonest():
    cells, scored = "aaabbc", "abcz"
    pooled = OneHot(n_levels={"c": 2}, pooled=("c",))
    assert encode(pooled, cells, scored) == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 1]]
    dummies = OneHot(n_levels={"c": 3}, drop_first=True)
    assert encode(dummies, cells, scored) == [[0, 0], [1, 0], [0, 1], [0, 0]]


def test_bits_never_wrap_onto_another_level():
    bits = encode(BinaryEncode(n_bits={"c": 2}), "abcde", "abcez")
    assert bits == [[1, 0], [0, 1], [1, 1], [0, 0], [0, 0]]


def test_hash_buckets_are_fixed_by_the_standard_check_value():
    rows = encode(HashEncode(columns=("c",), n_components=31), ["other"], ["123456789", None])
    assert np.argwhere(rows).tolist() == [[0, 0xCBF43926 % 31]]


def test_a_scale_must_hold_every_level():
    assert natural_order(["low", "high"])
    assert natural_order(["low", "high", "blue"]) is None
    assert natural_order(["M", "F"]) is None


def test_a_declared_order_finds_a_level_in_another_case():
    step = OrdinalEncode(ranks={"c": {"Bronze": 0, "Old Gold": 1}})
    assert encode(step, ["Bronze"], ["BRONZE", "old_gold", "tin"]) == [[0], [1], [-1]]


def test_a_level_outside_the_order_is_reported():
    step = OrdinalEncode(ranks={"c": {"low": 0, "high": 1}})
    ranks = encode(step, ["low", "odd"], ["HIGH", "odd", None])
    np.testing.assert_equal(ranks, [[1], [-1], [np.nan]])
    assert step.degradations_[0].columns == ("c_ORD",)


@pytest.mark.parametrize(
    ("code", "library"),
    [("BD", ce.BackwardDifferenceEncoder), ("HE", ce.HelmertEncoder), ("SE", ce.SumEncoder)],
)
def test_contrasts_are_the_librarys_own(code, library):
    cells, scored = list("cabbbda"), list("abcdz")
    expected = library().fit(pd.DataFrame({"c": cells})).transform(pd.DataFrame({"c": scored}))
    step = ContrastEncode(n_levels={"c": 4}, encoders=(code,))
    np.testing.assert_allclose(encode(step, cells, scored), expected, rtol=0, atol=1e-9)


def test_the_filler_is_the_commonest_level_even_in_a_batch_that_lacks_it():
    step = CatImpute(columns=("c",))
    step.fit(table([None, None, None, "b", "a", "a", "b"]))
    assert list(step.transform(table(["z", None]))["c"].strings()) == ["z", "b"]
