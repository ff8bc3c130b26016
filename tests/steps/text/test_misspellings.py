import numpy as np
import pandas as pd
import pytest

from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.text.gamma_poisson import GammaPoisson
from ml4_assets.steps.text.minhash import MinHash

JOBS = [f"{rank} {job}" for rank in ("senior", "junior") for job in ("accountant", "bus driver")]


def encode(step, values):
    step.fit(Columns({"job": Levels.of(JOBS)}))
    return np.column_stack(list(step.transform(Columns({"job": Levels.of(values)})).values()))


@pytest.mark.parametrize(
    "step", [MinHash(column="job", width=32), GammaPoisson(column="job", width=3)]
)
def test_a_misspelling_lands_near_the_right_spelling(step):
    right, misspelt, other = encode(step, [JOBS[0], "Senior acountant", JOBS[3]])
    assert np.abs(right - misspelt).sum() < np.abs(right - other).sum() / 2


def test_fingerprints_agree_as_often_as_character_runs_overlap():
    first, second = encode(MinHash(column="job", width=400), ["abcdefgh", "abcdefgx"])
    assert np.mean(first == second) == pytest.approx(18 / 30, abs=0.08)


def test_topics_agree_with_skrub():
    from skrub import GapEncoder

    encoder = GapEncoder(3, random_state=0).fit(pd.Series(JOBS))
    expected = encoder.transform(pd.Series(["senior driver"])) * encoder.scaling_factor_
    ours = encode(GammaPoisson(column="job", width=3), ["senior driver"])
    np.testing.assert_allclose(ours, expected, atol=0.2)


def test_too_few_spellings_go_on_the_ledger():
    step = GammaPoisson(column="job", width=3)
    produced = step.fit_transform(Columns({"job": Levels.of("abcde")}))
    assert len(produced) == 3
    assert "too few spellings" in step.degradations_[0].cause
