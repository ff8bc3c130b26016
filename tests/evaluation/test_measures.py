import json

import numpy as np
import pytest
from sklearn import metrics

import ml4_assets as ml4
from tests.evaluation.scores import scored
from tests.tables import orders, quick

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_class_metrics_agree_with_scikit_learn(n_classes):
    y, scores, weights = (
        RNG.integers(n_classes, size=300),
        RNG.dirichlet([1] * n_classes, 300),
        RNG.random(300),
    )
    given, chosen, how = (
        scores[:, 1] if n_classes == 2 else scores,
        scores.argmax(1),
        {"sample_weight": weights},
    )
    assert scored(y, scores, n_classes, weights).metrics() == pytest.approx(
        {
            "roc_auc": metrics.roc_auc_score(y, given, multi_class="ovr", **how),
            "pr_auc": metrics.average_precision_score(y, given, **how),
            "log_loss": metrics.log_loss(y, scores, **how),
            "accuracy": metrics.accuracy_score(y, chosen, **how),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, chosen, **how),
            "f1": metrics.f1_score(
                y, chosen, average="binary" if n_classes == 2 else "macro", **how
            ),
        }
    )


def test_regression_metrics_agree_with_scikit_learn():
    y, predicted, weights = RNG.normal(size=300), RNG.normal(size=(300, 1)), RNG.random(300)
    functions = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    assert scored(y, predicted, weights=weights).metrics() == pytest.approx(
        {
            name: function(y, predicted, sample_weight=weights)
            for name, function in functions.items()
        }
    )


@pytest.mark.parametrize("key", ["groups", "times"])
def test_intervals_widen_when_errors_cluster(key):
    clusters = np.arange(2_000) // 100
    y, predicted = RNG.normal(size=20)[clusters], np.zeros((2_000, 1))

    def width(**keys):
        interval = scored(y, predicted, **keys).intervals()["mae"]
        return interval["high"] - interval["low"]

    assert width(**{key: clusters}) > 4 * width()


def test_the_document_is_plain_json_with_a_baseline_and_importance():
    sections = {
        "training": {"permutation_importance": True},
        "feature_selection": {"fs_noise_probe": True},
    }
    measures = ml4.fit(orders(1_000), quick(**sections)).measures
    assert json.loads(json.dumps(measures, allow_nan=False)) == measures
    interval = measures["intervals"]["roc_auc"]
    assert (
        measures["baseline"]["roc_auc"]
        < interval["low"]
        < measures["holdout"]["roc_auc"]
        < interval["high"]
    )
    assert measures["holdout"]["n_rows"] == pytest.approx(200, abs=1)
    assert list(measures["importance"])[:2] == ["price", "city"]
    assert "price" not in measures["feature_engineering"]["noise_probe"]["losses"]
    assert measures["feature_engineering"]["selection_probe"] is None
