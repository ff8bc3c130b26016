"""Luck does not pass for skill, and skill does not pass for luck."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import ml4_assets as ml4
from ml4_assets.evaluation import checks
from ml4_assets.evaluation.paired import difference, surely_beats
from ml4_assets.model.metrics import METRICS
from tests.evaluation.scores import scored
from tests.tables import quick


def beats(y, scores, n_classes=0, **keys):
    given = scored(y, scores, n_classes, **keys)
    constant = np.eye(n_classes)[y].mean(axis=0) if n_classes else [y.mean()]
    return surely_beats(given, replace(given, scores=np.tile(constant, (len(y), 1))))


@pytest.mark.parametrize(
    ("n_classes", "n_groups", "tables"), [(0, 60, 100), (0, 3, 60), (0, 10, 60), (2, 4, 20)]
)
def test_noise_passes_at_most_once_in_twenty(n_classes, n_groups, tables):
    rng, groups, passes = np.random.default_rng(0), np.arange(60) % n_groups, 0
    for _ in range(tables):
        y = rng.permutation(n_groups) % 2 if n_classes else rng.lognormal(size=n_groups)
        scores = 0.2 * rng.normal(size=(n_groups, n_classes or 1))[groups]
        scores = softmax(scores, axis=1) if n_classes else y.mean() + scores
        passes += beats(y[groups], scores, n_classes, groups=groups)
    assert passes <= tables / 20


def test_a_few_rows_in_perfect_order_are_not_enough():
    y = np.array([0, 0, 1, 1])
    assert not beats(y, np.array([[0.6, 0.4], [0.52, 0.48], [0.51, 0.49], [0.3, 0.7]]), 2)


@pytest.mark.parametrize("keys", [{}, {"groups": np.arange(400) % 2}, {"times": np.ones(400)}])
def test_weak_skill_passes_despite_outliers_and_with_few_groups_or_times(keys):
    signal, noise = np.random.default_rng(0).normal(size=(2, 400))
    assert beats(np.exp(0.6 * signal + 2 * noise), np.exp(0.6 * signal + 2)[:, None], **keys)


@pytest.mark.parametrize("key", [None, "groups", "times"])
def test_the_interval_of_a_difference_holds_the_truth_19_times_in_20(key):
    rng, clusters, held = np.random.default_rng(0), np.arange(400) // (20 if key else 1), 0
    for _ in range(100):
        first, second = rng.normal(size=(2, 400, 1))[:, clusters]
        a = scored(np.zeros(400), first, **({key: clusters} if key else {}))
        low, high = difference(a, replace(a, scores=second), METRICS["mae"]).interval()
        held += low < 0 < high
    assert 90 <= held < 100


@pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")
@pytest.mark.parametrize(
    "labels", [[0, 1], ["a", "b", "c"], np.linspace(0, 1, 99)], ids=["two", "three", "many"]
)
def test_a_table_of_noise_fails_beats_baseline(labels):
    for seed in range(2):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(300, 5))).assign(y=rng.choice(labels, 300))
        assert checks.beats_baseline(ml4.fit(frame, quick()).measures).failed
