"""View the bytes of an Arrow string array in NumPy, which scans them quicker than a regex."""

import numpy as np
import pyarrow as pa

from ml4_assets.columns import Ints


def text_bounds(strings: pa.StringArray) -> Ints:
    """View where each cell starts in the array's text, and where the last one ends."""
    return np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1, 4 * strings.offset)


def text_bytes(strings: pa.StringArray) -> Ints:
    """View a string array's text as signed bytes: what is not ASCII is negative."""
    if not len(strings) or (data := strings.buffers()[2]) is None:
        return np.empty(0, dtype=np.int8)
    bounds = text_bounds(strings)
    return np.frombuffer(data, np.int8)[bounds[0] : bounds[-1]]
