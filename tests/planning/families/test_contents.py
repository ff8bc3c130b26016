import json

import numpy as np
import pandas as pd
import pytest

from ml4_assets.columns.values import to_levels
from ml4_assets.errors import InputError
from ml4_assets.planning.families.contents import plan_contents
from ml4_assets.planning.roles.shapes import holds_quantities, vector_roles
from ml4_assets.steps.numeric.vector import vectors_of
from ml4_assets.steps.stateless.quantity import quantity
from tests.drafts import draft_of

QUANTITIES = {
    "10-20k": 1e4,
    "500-2k": 500,
    "$1.5m": 1.5e6,
    "1.5 m": 1.5,
    "2 million": 2e6,
    "12.5 kg": 12.5,
    "12,5 kg": 12.5,
    "1,200 sq ft": 1_200,
    "-3°C": -3,
    "$1.2M": 1.2e6,
    "850K": 850_000,
    "5 km": 5,
    "<0.5": 0.5,
    "65+": 65,
    "18-24": 18,
    "(-1.5, 20.0]": -1.5,
}


@pytest.mark.parametrize("text", QUANTITIES)
def test_a_level_gives_its_number(text):
    assert quantity(text) == QUANTITIES[text]


@pytest.mark.parametrize("form", ["A{}", "{:03}", "555-{:03}-1234", "{} to 4 and 5"])
def test_codes_are_no_quantities(form):
    assert not holds_quantities(np.array([form.format(n) for n in range(50)], dtype=object))


@pytest.mark.parametrize(
    "text",
    ["1|-2.5|", "[1, -2.5, null]", "[ 1.  -2.5\n  nan]", "{1,-2.5,NULL}", "(1, -2.5, None)",
     "[np.int64(1), np.float64(-2.5), nan]", "array([ 1. , -2.5,  nan], dtype=float32)"],
)  # fmt: skip
def test_a_vector_reads_the_same_however_it_is_written(text):
    np.testing.assert_array_equal(vectors_of(np.array([text], dtype=object)), [[1, -2.5, np.nan]])


@pytest.mark.parametrize("cell", [pd.Series([1, 0.0]), [True, False], range(1, -1, -1), "1.0 0.0"])
def test_any_sequence_of_numbers_or_flags_is_a_vector(cell):
    raw = pd.Series(np.fromiter([cell] * 3, dtype=object)).array
    assert "vector_domain" in vector_roles("v", raw)
    assert vectors_of(to_levels(raw).values)[0].tolist() == [1, 0]


def test_vectors_that_numpy_cut_short_are_refused():
    with pytest.raises(InputError, match="'v' were cut short"):
        vector_roles("v", pd.array([str(np.arange(2_000) / 3)], dtype=object))


def test_fields_that_vary_become_columns_and_account_numbers_do_not():
    cards = ["4111111111111111", "5555555555554444"]
    objects = [{"n": i, "size": "SML"[i % 3], "same": 1, "card": cards[i % 2]} for i in range(30)]
    raw = {"meta": [*map(json.dumps, objects[:20]), *map(str, objects[20:])]}
    plan_contents(draft := draft_of(raw, data={"json_domain": ["meta"]}))
    assert list(draft.kinds) == ["meta", "meta.n", "meta.size"]
    assert draft.sample(["meta.n"])["meta.n"].tolist() == list(range(30))
