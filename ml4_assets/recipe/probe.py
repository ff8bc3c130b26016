"""What a prune cost."""

from typing import Literal

from ml4_assets.archive import stored
from ml4_assets.recipe.step import Frozen


@stored("probe")
class Probe(Frozen):
    """The skill of the kept columns against that of all, on rows that chose neither."""

    metric: Literal["gini", "r2"]
    n_holdout: int
    full_score: float
    kept_score: float
    relative_loss: float
    margin: float
    reverted: bool
