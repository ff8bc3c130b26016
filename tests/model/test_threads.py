"""One model, scored from many threads at once, gives each the answer that it would get alone."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4

# Between them, the stored models hold every kind of scorer and of step.
MODELS = sorted((Path(__file__).parent.parent / "formats").glob("*/*.ml4"))


pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")


def assert_threads_agree(path, rows):
    batch = rows.sample(240, replace=True, random_state=0)
    calls = [
        lambda model: model.score(batch, uncertainty=True),
        lambda model: pd.DataFrame([model.predict_one(rows.iloc[0].to_dict())]),
        lambda model: model.reasons(rows[:5]),
    ]
    alone = ml4.load(path)
    expected = [call(alone) for call in calls]

    shared = ml4.load(path)  # afresh, so that the threads also race to fill its caches
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda call: call(shared), calls * 8))
    for found, wanted in zip(answers, expected * 8, strict=True):
        pd.testing.assert_frame_equal(found, wanted, rtol=1e-9)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_kind_of_scorer_and_step(path):
    rows = ml4.read_table(path.with_suffix(".rows.csv"), ml4.load(path).config)
    assert_threads_agree(path, rows)


def test_a_model_of_hundreds_of_trees(tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)), columns=list("abc"))
    rows["y"] = np.sin(3 * rows["a"]) + rows["b"] * rows["c"]
    training = {"models": ["GBM"], "hyperparameters": {"GBM": [{}]}, "num_bag_folds": 2}
    model = ml4.fit(rows, ml4.Ml4Config(data={"target_column": "y"}, training=training))
    assert model.settings.standings[0].rounds > 100
    model.save(tmp_path / "model.ml4")
    assert_threads_agree(tmp_path / "model.ml4", rows)
