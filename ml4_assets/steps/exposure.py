"""How much each row was observed over, such as the years that a policy ran."""

import numpy as np

from ml4_assets.columns import Columns, Floats
from ml4_assets.columns.values import to_numbers
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError


def exposure_of(raw: Columns, cfg: Ml4Config) -> Floats | None:
    """Read `data.exposure_column`, if there is one. A blank stays missing."""
    if (name := cfg.data.exposure_column) is None:
        return None
    exposure = to_numbers(raw[name], cfg.data.decimal_marks.get(name, "."))
    if np.any(exposure < 0):
        raise InputError(f"The exposure column {name!r} has negative values. Make them 0 or more.")
    return exposure
