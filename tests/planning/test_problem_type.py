import warnings

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.planning.roles import resolve


def inferred(name, values):
    frame = pd.DataFrame({"x": np.arange(len(values)) / 7, name: values})
    return resolve(frame, ml4.Ml4Config(data={"target_column": name})).data.problem_type


def spread(values, sizes):
    return np.repeat(values, sizes)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("claims", spread([0, 1, 2, 3, 4], [850, 110, 28, 9, 3])),
        ("y", spread([0, 1, 2, 3, 4], [700, 150, 80, 40, 30])),
        ("y", spread([0, 1, 2], [930, 64, 6])),
        ("y", spread([0, 1, 2, 3, 11], [900, 80, 15, 4, 1])),
        ("y", spread(["0", "1", "2", "3"], [900, 80, 15, 4])),
        ("y", spread([0, 1, 2, 3, np.nan], [900, 80, 15, 4, 50])),
        ("goals", np.random.default_rng(0).poisson(1.4, 800)),
        ("NumChildren", spread([1, 2, 3], [300, 400, 300])),
    ],
)
def test_counts_are_a_quantity_and_the_choice_is_stated(name, values):
    with pytest.warns(ml4.Ml4Warning, match=f"'{name}' is taken for a count.*data.problem_type"):
        assert inferred(name, values) == "regression"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("y", spread([1, 2, 3], [900, 90, 10])),
        ("y", spread([0, 1, 2], [330, 340, 330])),
        ("y", spread([0, 1, 2], [700, 200, 100])),
        ("y", spread(range(10), 100)),
        ("y", spread([0, 1, 2, 3, 4], [800, 20, 150, 25, 5])),
        ("y", spread([0, 10, 20, 99], [900, 80, 15, 4])),
        ("y", spread([-1, 0, 1, 2], [900, 80, 15, 4])),
        ("fault_type", spread([0, 1, 2, 3], [900, 80, 15, 4])),
        ("y", pd.Categorical(spread([0, 1, 2, 3], [900, 80, 15, 4]))),
    ],
)
def test_numbered_classes_stay_classes(name, values):
    with warnings.catch_warnings(action="error"):
        assert inferred(name, values) == "multiclass"
