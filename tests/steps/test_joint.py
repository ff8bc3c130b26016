import pickle

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ml4_assets.columns import Levels
from ml4_assets.steps.joint import Joint, as_part, joined
from ml4_assets.steps.vocabulary import Vocabulary

CELLS = st.sampled_from([None, "day", "Day", "DAY", "x", "X", "a$", "$a", "\\", "é", "É", "1,017"])
ROWS = st.lists(st.tuples(CELLS, CELLS, st.sampled_from(["p", "q"])), min_size=1, max_size=12)


def parts(rows):
    return [as_part(Levels.of(cells)) for cells in zip(*rows, strict=True)]


@given(ROWS, ROWS)
@settings(derandomize=True, max_examples=150)
def test_rows_are_located_by_their_parts_as_by_their_spelling(training, fresh):
    vocabulary = Vocabulary(Joint(parts(training)))
    scored = parts([*fresh, *training, *((a and a.upper(), b, c) for a, b, c in training)])
    column = Joint(scored)
    np.testing.assert_array_equal(vocabulary.locate(column), vocabulary.locate(joined(scored)))
    assert not column.is_spelled
    assert list(pickle.loads(pickle.dumps(column)).strings()) == list(joined(scored).strings())
