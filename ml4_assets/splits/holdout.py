"""The rows kept back for the reported score."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.errors import TooFewRowsError
from ml4_assets.splits.given import given_holdout, require_sound_folds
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
    held, folds = isolation.held, isolation.folds
    if folds is not None:
        rows = np.arange(isolation.n_rows) if held is None else np.flatnonzero(~held)
        require_sound_folds(isolation.take(rows), folds[rows])
    fold = isolation.carve(fraction) if held is None else given_holdout(isolation, held)
    if fold and folds is not None and len(np.unique(folds[fold.train])) < 2:
        raise TooFewRowsError(
            "split.fold_column leaves fewer than two folds beside the holdout. Add folds."
        )
    if fold is None or not len(fold.train) or not isolation.take(fold.train).bag(2):
        raise TooFewRowsError(
            f"The {isolation.n_rows:,} labelled rows have too few groups or distinct times for a "
            f"{isolation.policy} holdout and folds. {_REMEDIES[isolation.policy]}"
        )
    discarded = isolation.n_rows - len(fold.train) - len(fold.valid)
    policy = isolation.policy if held is None and folds is None else "given"
    return Holdout(fold, policy, left_out | ({"isolation": discarded} if discarded else {}))
