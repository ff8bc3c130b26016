"""Our ranking metrics are scikit-learn's, with ties and with rows that weigh nothing."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from ml4_assets.model.decision import Decision
from ml4_assets.model.metrics import METRICS
from ml4_assets.steps.target import Target


@pytest.mark.parametrize("n_values", [1, 4, 1_000])
def test_ties_and_weights(n_values):
    rng = np.random.default_rng(n_values)
    y, given = rng.integers(2, size=200), rng.integers(n_values, size=200) / n_values
    weights, scores = rng.integers(3, size=200) / 2, np.column_stack([1 - given, given])
    for name, theirs in {"roc_auc": roc_auc_score, "pr_auc": average_precision_score}.items():
        ours = METRICS[name].score(Target(y.astype(float), 2), scores, weights, Decision())
        assert ours == pytest.approx(theirs(y, given, sample_weight=weights), abs=1e-12)
