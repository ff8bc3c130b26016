import numpy as np
import pytest

from ml4_assets.columns import Columns
from ml4_assets.planning.dataset import Dataset
from ml4_assets.splits import Isolation
from ml4_assets.steps.target import Target
from ml4_assets.training.blending import blend
from tests.tables import quick


@pytest.mark.parametrize("seed", range(3))
def test_close_members_share_the_weight_and_a_poor_one_gets_none(seed):
    truth, noise = np.random.default_rng(seed).normal(size=(2, 500))
    predictions = [(truth + scale * noise)[:, np.newaxis] for scale in (1, 1.03, 3)]
    judged = Dataset(Columns({}, 500), Target(truth), Isolation(500))
    weights = blend(predictions, judged, quick(data={"problem_type": "regression"}))
    assert weights.tolist() == pytest.approx([0.75, 0.25, 0])


@pytest.mark.parametrize(("n_classes", "problem"), [(2, "binary"), (3, "multiclass")])
def test_a_blend_for_log_loss_follows_the_heavy_rows(n_classes, problem):
    labels, heavy = np.arange(300) % n_classes, np.arange(300) < 60
    odds = [1 + 20 * np.eye(n_classes)[(labels + wrong) % n_classes] for wrong in (heavy, ~heavy)]
    predictions = [table / table.sum(axis=1, keepdims=True) for table in odds]
    y, weights = Target(labels.astype(float), n_classes), np.where(heavy, 100.0, 1)
    judged = Dataset(Columns({}, 300), y, Isolation(300), weights=weights)
    cfg = quick(data={"problem_type": problem}, training={"eval_metric": "log_loss"})
    assert blend(predictions, judged, cfg)[1] > 0.9
