"""The rows kept back for the reported score."""

from dataclasses import dataclass

from ml4_assets.archive import stored
from ml4_assets.errors import TooFewRowsError
from ml4_assets.splits.isolation import Fold, Isolation

MIN_ROWS = 20

_REMEDIES = {
    "random": "Add rows.",
    "grouped": "Add rows of more groups, or remove split.group_column.",
    "forward": "Add rows of more times, shorten split.label_delay, or remove split.time_column.",
    "grouped_forward": "Add rows of more groups and times, or remove one of the split columns.",
}


@stored("holdout")
@dataclass(frozen=True, eq=False)
class Holdout:
    """Positions among the labelled rows."""

    fold: Fold
    policy: str
    left_out: dict[str, int]
    """How many rows are on neither side, by reason."""


def hold_out(isolation: Isolation, fraction: float, left_out: dict[str, int]) -> Holdout:
    """Carve the holdout, having made sure that the other rows can still be cut into folds."""
    if isolation.n_rows < MIN_ROWS:
        raise TooFewRowsError(
            f"There are {isolation.n_rows} labelled rows, and training needs {MIN_ROWS}. Add rows."
        )
    fold = isolation.carve(fraction)
    if fold is None or not isolation.take(fold.train).bag(2):
        raise TooFewRowsError(
            f"The {isolation.n_rows:,} labelled rows have too few groups or distinct times for a "
            f"{isolation.policy} holdout and folds. {_REMEDIES[isolation.policy]}"
        )
    discarded = isolation.n_rows - len(fold.train) - len(fold.valid)
    return Holdout(
        fold, isolation.policy, left_out | ({"isolation": discarded} if discarded else {})
    )
