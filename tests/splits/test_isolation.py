import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.errors import TooFewRowsError
from ml4_assets.splits import Isolation
from ml4_assets.splits.holdout import hold_out


@st.composite
def isolations(draw):
    n_rows, rng = draw(st.integers(1, 200)), np.random.default_rng(draw(st.integers(0, 99)))

    def keys():
        return rng.integers(draw(st.integers(1, 60)), size=n_rows) if draw(st.booleans()) else None

    times = keys()
    times = None if times is None else times.astype(float)
    return Isolation(n_rows, keys(), times, draw(st.sampled_from([0, 3])), keys())


@given(isolations())
def test_no_split_shares_a_row_a_group_or_a_moment(keys):
    for fold in filter(None, [keys.carve(0.2), *keys.bag(5), *keys.inner()]):
        assert len(fold.train) > 0
        assert len(fold.valid) > 0
        assert not set(fold.train) & set(fold.valid)
        if keys.groups is not None:
            assert not set(keys.groups[fold.train]) & set(keys.groups[fold.valid])
        if keys.times is not None:
            assert keys.times[fold.train].max() + keys.delay < keys.times[fold.valid].min()


@given(isolations())
def test_no_row_is_judged_twice(keys):
    for folds in (keys.bag(5), keys.inner()):
        judged = [row for fold in folds for row in fold.valid]
        assert len(judged) == len(set(judged))


def test_a_thousand_groups_make_five_even_folds():
    folds = Isolation(5_000, groups=np.arange(5_000) % 1_000).bag(5)
    assert [len(fold.valid) for fold in folds] == [1_000] * 5


def test_classes_are_spread_evenly_and_a_lone_row_trains():
    strata = np.repeat([0, 1, 2], [900, 100, 1])
    fold = Isolation(len(strata), strata=strata).carve(0.2)
    assert list(np.bincount(strata[fold.valid], minlength=3)) == [180, 20, 0]


def test_inner_folds_cover_all_but_the_earliest_rows_under_groups_and_time():
    rng = np.random.default_rng(0)
    keys = Isolation(1_000, rng.integers(50, size=1_000), np.arange(1_000.0))
    assert sorted(row for fold in keys.inner() for row in fold.valid) == list(range(200, 1_000))


def test_forward_inner_folds_leave_only_a_hundredth_unencoded():
    folds = Isolation(1_200, times=np.arange(1_200.0)).inner()
    assert sorted(row for fold in folds for row in fold.valid) == list(range(13, 1_200))


def test_what_groups_and_time_discard_is_reported():
    keys = Isolation(1_000, np.arange(1_000) % 40, np.arange(1_000.0))
    holdout = hold_out(keys, 0.2, {"no_label": 3})
    kept = len(holdout.fold.train) + len(holdout.fold.valid)
    assert holdout.left_out == {"no_label": 3, "isolation": 1_000 - kept}


@pytest.mark.parametrize("keys", [{"groups": np.zeros(50, int)}, {"times": np.zeros(50)}])
def test_one_group_or_one_moment_is_refused(keys):
    with pytest.raises(TooFewRowsError, match="too few groups or distinct times"):
        hold_out(Isolation(50, **keys), 0.2, {})
