import numpy as np
import pytest

from ml4_assets.ingest.columns import Columns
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
