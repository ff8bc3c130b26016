import numpy as np
import pytest

from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.target import Target
from ml4_assets.steps.text.bags import tokens_of, usual_separator
from ml4_assets.steps.text.multi_token import MultiToken
from ml4_assets.steps.text.weighted_token import WeightedToken


def tags(values):
    return Columns({"tags": Levels.of(values)})


def read(cell, weighted):
    bags = tokens_of(Levels.of([cell]).values, usual_separator([cell]), weighted)
    return dict(zip(bags.keys[bags.columns], bags.weights, strict=True))


@pytest.mark.parametrize("cell", ["red|sale", "Red; SALE;", '["red", "sale"]', "red  sale red"])
def test_lists_are_read_however_they_are_written(cell):
    assert read(cell, weighted=False) == {"red": 1, "sale": 1}


@pytest.mark.parametrize("cell", ["jazz:0.5,rock", "jazz:0,5|rock:1", '{"jazz": 5e-1, "rock": 1}'])
def test_weights_are_read_however_they_are_written(cell):
    assert read(cell, weighted=True) == {"jazz": 0.5, "rock": 1}


def test_a_new_combination_is_encoded_from_its_tokens():
    step = MultiToken(column="tags", min_samples_leaf=1, smoothing=1)
    step.fit(tags(["good|x"] * 50 + ["bad|x"] * 50), Target(np.repeat([1.0, 0], 50), 2))
    produced = step.transform(tags(["bad|good", "good|new", "|", None]))
    expected = {
        "tags_MT_MEAN": [0.5, 0.75, np.nan, np.nan],
        "tags_MT_MIN": [0, 0.5, np.nan, np.nan],
        "tags_MT_MAX": [1, 1, np.nan, np.nan],
        "tags_MT_COUNT": [2, 2, 0, np.nan],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(produced[name], values, atol=1e-9)


def test_factors_share_out_a_lists_weight():
    step = WeightedToken(column="tags", width=2)
    pairs = [("jazz", "blues"), ("rock", "punk")]
    step.fit(tags(f"{a}:{w},{b}:{w}" for a, b in pairs for w in range(1, 9)))
    produced = step.transform(tags(["jazz:3", "blues:2,punk:5,unknown:9"]))
    factors = np.column_stack(list(produced.values()))
    np.testing.assert_allclose(factors[:, np.argsort(-factors[0])], [[3, 0], [2, 5]], atol=1e-3)
