"""Many cells are read as each would be alone."""

import numpy as np
import pyarrow as pa
import pytest

from ml4_assets.columns.cells import level
from ml4_assets.columns.values import to_levels


@pytest.mark.parametrize("odd", [None, "", " id3", "NULL", "True", "3.0", "1e+05", "e\u0301", "NA"])
@pytest.mark.parametrize("hold", [lambda cells: np.array(cells, object), pa.array])
def test_one_odd_cell_among_plain_ones(odd, hold):
    cells = [*(f"id{n % 100}" for n in range(150)), "3", odd]
    found = to_levels(hold(cells))
    assert found.strings().tolist() == list(map(level, cells))
    assert len(set(found.values)) == len(found.values)
