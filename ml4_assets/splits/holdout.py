"""The rows kept back for the reported score: ours or the user's own, under one isolation rule."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Bools, Ints, Levels
from ml4_assets.errors import InputError, TooFewRowsError, quoted
from ml4_assets.splits.isolation import Fold, Isolation

MIN_ROWS = 20

_REMEDIES = {
    "random": "Add rows.",
    "grouped": "Add rows of more groups, or remove split.group_column.",
    "forward": "Add rows of more times, shorten split.label_delay, or remove split.time_column.",
    "grouped_forward": "Add rows of more groups and times, or remove one of the split columns.",
}
_MOST_FOLDS = 20
_HELD = {"1", "true", "yes", "holdout", "test", "valid", "validation", "val"}
_KEPT = {"0", "false", "no", "train", "training"}
_REASONS = {
    "replaced": "replaced by a later row with their id",
    "immature": "immature (label not final yet)",
    "isolation": "set aside to keep training apart from the holdout",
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


def held_rows(marks: Levels) -> Bools:
    """Read `split.holdout_column`. A blank is a training row."""
    marks = marks.map(str.casefold).compact()
    if unknown := sorted(set(marks.values) - _HELD - _KEPT):
        raise InputError(
            f"split.holdout_column holds {quoted(unknown, 5)}. Mark holdout rows with true, 1 or "
            "test, and the others with false, 0 or train."
        )
    return marks.numbers([value in _HELD for value in marks.values], missing=0) > 0


def fold_numbers(names: Levels) -> Ints:
    """Read `split.fold_column`, in the order of its names: 9 before 10, and -1 for a blank."""
    order = sorted(range(len(names.values)), key=lambda i: (len(names.values[i]), names.values[i]))
    return names.numbers(np.argsort(order).tolist(), missing=-1).astype(int)


def given_holdout(keys: Isolation, held: Bools) -> Fold:
    """Hold the marked rows out, and train on the others whose labels were final by then."""
    if held.all() or not held.any():
        raise TooFewRowsError(
            f"split.holdout_column marks {'every' if held.any() else 'no'} labelled row. "
            "Mark some of them, or remove the setting."
        )
    if keys.groups is not None and np.isin(keys.groups[held], keys.groups[~held]).any():
        raise _conflict("holdout", "puts rows of one group on both sides", "group")
    kept = ~held
    if keys.times is not None:
        if keys.times[kept].max() >= keys.times[held].min():
            raise _conflict("holdout", "marks rows that are no later than a training row", "time")
        kept &= keys.times + keys.delay < keys.times[held].min()
    return Fold(np.flatnonzero(kept), np.flatnonzero(held))


def require_sound_folds(keys: Isolation, folds: Ints) -> None:
    """Refuse folds that share a group, or that are not spans of time where there is a time."""
    if n_blank := np.count_nonzero(folds < 0):
        raise InputError(f"{n_blank:,} rows are blank in split.fold_column. Give each row a fold.")
    if (n_folds := len(np.unique(folds))) > _MOST_FOLDS:
        raise InputError(
            f"split.fold_column names {n_folds:,} folds, and the limit is {_MOST_FOLDS}. Merge "
            "some, or name the column as split.group_column, which deals its values into folds."
        )
    if keys.times is not None:
        order = np.argsort(keys.times, kind="stable")
        changes = np.flatnonzero(np.diff(folds[order]))
        if len(changes) >= n_folds or not np.diff(keys.times[order])[changes].all():
            raise _conflict("fold", "has folds that overlap in time", "time")
    elif keys.groups is not None:
        pairs = keys.groups.astype(np.int64) * (folds.max() + 1) + folds
        if len(np.unique(pairs)) > len(np.unique(keys.groups)):
            raise _conflict("fold", "puts rows of one group in several folds", "group")


def _conflict(given: str, fault: str, rule: str) -> InputError:
    return InputError(
        f"split.{given}_column {fault}, against split.{rule}_column. "
        "Correct the column, or remove one of the two settings."
    )


def rows_left_out(counts: Mapping[str, int]) -> str:
    """Write counts by reason, as in ``Rows left out: 12 no label, 3 no time``."""
    reasons = (f"{n:,} {_REASONS.get(key, key.replace('_', ' '))}" for key, n in counts.items())
    return f"Rows left out: {', '.join(reasons)}"
