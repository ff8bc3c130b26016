import numpy as np
import pytest

from ml4_assets.columns import Columns
from ml4_assets.planning.dataset import Dataset
from ml4_assets.splits import Isolation
from ml4_assets.steps.target import Target
from ml4_assets.training.blending import blend
from tests.tables import quick


def weights(n_rows, scales, seed=0, offset=0, times=None, families=()):
    truth, *noises = np.random.default_rng(seed).normal(size=(1 + len(scales), n_rows))
    predictions = [
        (offset + truth + s * n)[:, np.newaxis] for s, n in zip(scales, noises, strict=True)
    ]
    y = Target(offset + truth + np.random.default_rng(seed + 1).normal(size=n_rows))
    judged = Dataset(Columns({}, n_rows), y, Isolation(n_rows, times=times))
    return blend(predictions, judged, quick(data={"problem_type": "regression"}), families)


@pytest.mark.parametrize("seed", range(3))
def test_close_members_share_the_weight_and_a_poor_one_gets_none(seed):
    assert weights(2_000, (0.5, 0.52, 5), seed) == pytest.approx([0.5, 0.5, 0], abs=0.08)


def test_weights_leave_equal_shares_only_as_the_rows_allow():
    few, many = weights(30, (0.3, 0.9))[0], weights(5_000, (0.3, 0.9))[0]
    assert 0.7 < few < 0.75
    assert many == pytest.approx(0.9, abs=0.03)  # in inverse proportion to the variances


def test_many_members_of_one_family_do_not_outvote_another_family():
    scales, families = [0.1] * 9, ["GBM"] * 8 + ["LR"]
    assert weights(40, scales)[-1] == pytest.approx(1 / 9, abs=0.03)
    assert weights(40, scales, families=families) == pytest.approx([1 / 16] * 8 + [0.5], abs=0.03)


def test_a_target_far_from_zero_gets_the_same_weights():
    assert weights(500, (0.3, 0.9), offset=1.7e9) == pytest.approx(
        weights(500, (0.3, 0.9)), abs=0.01
    )


def test_one_wild_span_of_time_does_not_decide_the_weights():
    early = np.arange(1_000) < 200
    scales = np.where(early, 30, 0.2), np.where(early, 10, 1.5)
    assert weights(1_000, scales)[0] < 0.2
    assert weights(1_000, scales, times=np.arange(1_000.0))[0] > 0.7


@pytest.mark.parametrize(("n_classes", "problem"), [(2, "binary"), (3, "multiclass")])
def test_a_blend_for_log_loss_follows_the_heavy_rows(n_classes, problem):
    labels, heavy = np.arange(300) % n_classes, np.arange(300) < 60
    odds = [1 + 20 * np.eye(n_classes)[(labels + wrong) % n_classes] for wrong in (heavy, ~heavy)]
    predictions = [table / table.sum(axis=1, keepdims=True) for table in odds]
    y, weights = Target(labels.astype(float), n_classes), np.where(heavy, 100.0, 1)
    judged = Dataset(Columns({}, 300), y, Isolation(300), weights=weights)
    cfg = quick(data={"problem_type": problem}, training={"eval_metric": "log_loss"})
    assert blend(predictions, judged, cfg)[1] > 0.9
