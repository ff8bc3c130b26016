"""Rows to score before any real one comes, so that a model loads all that it will need."""

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.model import Model
from ml4_assets.recipe import Kind

_CELLS = {Kind.NUMBER: [1.0, 2.0, None], Kind.TIME: ["2024-01-01", "2024-07-01", None]}
_WORDS = ["some words", "other words", None]


def made_up_rows(model: Model) -> Columns:
    inputs = model.recipe.steps[0].outputs
    return Columns({it.name: np.array(_CELLS.get(it.kind, _WORDS), object) for it in inputs}, 3)
