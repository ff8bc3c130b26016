import numpy as np
import pytest

from ml4_assets.errors import InputError
from ml4_assets.planning.families.preprocessing import plan_sampling
from ml4_assets.steps.base import TrainingRows
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.target import Target
from tests.drafts import draft_of


def rows_of(*sizes):
    """Columns: a number near ten times the class, a number with gaps, and an even code."""
    rng, y = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes).astype(float)
    gapped = np.where(rng.random(len(y)) < 0.3, np.nan, rng.random(len(y)))
    matrix = np.column_stack(
        [10 * y + rng.random(len(y)), gapped, 2 * rng.integers(3, size=len(y))]
    )
    return TrainingRows(matrix.astype(np.float32), Target(y, len(sizes)), y + 1, codes=(2,))


def resampled(rows, **knobs):
    roles = {"num_features": ["x"]}
    draft = draft_of({"x": [1, 2]}, n_classes=rows.y.n_classes, data=roles, sampling=knobs)
    plan_sampling(draft)
    return Chain.of(draft.steps).resample(rows)


@pytest.mark.parametrize(
    ("before", "method", "ratio", "after"),
    [
        ((200, 30, 120), None, 1, (200, 30, 120)),
        ((200, 30, 120), "oversample", 1, (200, 200, 200)),
        ((200, 30, 120), "oversample", 0.5, (200, 100, 120)),
        ((200, 30, 120), "smote", 0.5, (200, 100, 120)),
        ((200, 30, 120), "undersample", 1, (30, 30, 30)),
        ((200, 30, 120), "undersample", 0.2, (150, 30, 120)),
        ((50, 0, 1, 2), "oversample", 1, (50, 0, 50, 50)),
        ((50, 0, 1, 2), "smote", 1, (50, 0, 50, 50)),
        ((50, 0, 1, 2), "undersample", 1, (20, 0, 1, 2)),
        ((50, 50), "smote", 1, (50, 50)),
    ],
)
def test_classes_reach_the_ratio_with_their_own_cells_and_weights(before, method, ratio, after):
    rows = resampled(rows_of(*before), method=method, ratio=ratio)
    assert tuple(np.bincount(rows.y.values.astype(int))) == after
    np.testing.assert_array_equal(rows.matrix[:, 0] // 10, rows.y.values)
    np.testing.assert_array_equal(rows.weights, rows.y.values + 1)


def test_smote_invents_numbers_but_not_codes_or_gaps():
    rows = rows_of(600, 100)
    grown = resampled(rows, method="smote").matrix
    np.testing.assert_array_equal(grown[:700], rows_of(600, 100).matrix)
    assert np.isin(grown[700:, 0], rows.matrix[:, 0]).mean() < 0.05
    assert set(grown[700:, 2]) == {0, 2, 4}
    assert np.isnan(grown[700:, 1]).mean() == pytest.approx(
        np.isnan(grown[600:700, 1]).mean(), abs=0.1
    )


def test_smote_stays_among_the_nearest_neighbours():
    x = np.array([0, 1, 100, 101, *range(-110, -50)], dtype=np.float32)[:, np.newaxis]
    rows = TrainingRows(x, Target((x[:, 0] >= 0).astype(float), 2))

    def bridges(neighbors):
        grown = resampled(rows, method="smote", smote_neighbors=neighbors).matrix
        return ((grown > 2) & (grown < 99)).any()

    assert (bridges(1), bridges(3)) == (False, True)


def test_outliers_go_but_a_rare_class_stays():
    rows = rows_of(100, 5)
    rows.matrix[:2, :2] = [[-500, 40], [700, -40]]
    kept = resampled(rows, outlier_fraction=0.02)
    np.testing.assert_array_equal(kept.matrix, rows.matrix[2:])
    np.testing.assert_array_equal(kept.weights, rows.weights[2:])


def test_a_regression_may_lose_outliers_but_has_no_classes_to_even():
    matrix = rows_of(100).matrix
    rows = TrainingRows(matrix, Target(np.arange(100.0)))
    assert len(resampled(rows, outlier_fraction=0.1).y) == 90
    with pytest.raises(InputError, match="no classes"):
        resampled(rows, method="smote")


@pytest.mark.parametrize("knobs", [{"method": "smote"}, {"outlier_fraction": 0.1}])
def test_a_matrix_with_nothing_to_compare_is_handled(knobs):
    rows = TrainingRows(np.full((30, 2), np.nan, dtype=np.float32), rows_of(25, 5).y)
    assert len(resampled(rows, **knobs).y) == (50 if "method" in knobs else 30)
