"""Look for an input column that all but is the label."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ml4_assets.columns import Column, Floats, Levels, factorize
from ml4_assets.config import Ml4Config
from ml4_assets.errors import quoted
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.instruments import as_numbers, gini
from ml4_assets.splits import Fold

_LEAK, _STRONG = 0.999, 0.97
_MIN_ROWS, _MIN_CLASS_ROWS = 50, 10
_CELLS = 400_000
_FOLDS = 4


def target_leak(data: Dataset, cfg: Ml4Config) -> Verdict:
    names = [n for n in data.columns if n not in (*cfg.checks.allow_leaks, cfg.split.time_column)]
    data = data.sample(int(np.clip(_CELLS // max(len(names), 1), 2_000, 20_000)))
    slots, regression = data.y.slots(), not data.y.n_classes
    if not regression:
        sizes = slots.sum(axis=1)
        slots = slots[np.minimum(sizes, len(data) - sizes) >= _MIN_CLASS_ROWS]
    # Time is ignored, as a leak needs no past; groups are not, as knowing a group is no leak.
    folds = replace(data.isolation, times=None).bag(_FOLDS)
    if len(data) < _MIN_ROWS or not len(slots) or not folds or np.ptp(slots) == 0:
        return Verdict("target_leak", True, "There are too few labelled rows to tell.")

    skills = {name: _skill(data.columns[name], slots, folds, regression) for name in names}
    if leaks := [name for name in names if skills[name] >= _LEAK]:
        message = (
            f"{quoted(leaks)} alone predicts {cfg.target!r} all but perfectly. If it is not known "
            "before the label, add it to data.drop_columns (--drop); else to checks.allow_leaks."
        )
        return Verdict("target_leak", False, message, tuple(leaks))
    if suspects := [
        name
        for name in names
        if skills[name] >= _STRONG
        or (not regression and _has_pure_level(data.columns[name], slots))
    ]:
        message = (
            f"{quoted(suspects)} is very strong alone, or has a large level that is all one class. "
            "Make sure that it is known before the label."
        )
        return Verdict("target_leak", True, message, tuple(suspects), warning=True)
    best = max(skills.values(), default=0)
    return Verdict("target_leak", True, f"The strongest column alone has a skill of {best:.3f}.")


def _skill(column: Column, slots: Floats, folds: list[Fold], regression: bool) -> float:
    """Return the better of an out-of-fold lookup's skill and, for numbers, of their plain order."""
    numbers = as_numbers(column)
    lookups = [_lookup(numbers, isinstance(column, Levels), slot, folds) for slot in slots]
    ordered = not isinstance(column, Levels) and np.isnan(numbers).mean() < 0.5
    known = ~np.isnan(numbers)
    if regression:
        skill = 1 - np.mean((slots[0] - lookups[0]) ** 2) / np.var(slots[0])
        if ordered and np.ptp(numbers[known]) and np.ptp(slots[0][known]):
            ranks = pd.DataFrame({"x": numbers[known], "y": slots[0][known]}).rank()
            skill = max(skill, ranks["x"].corr(ranks["y"]) ** 2)
        return float(skill)
    skill = np.mean([gini(slot, found) for slot, found in zip(slots, lookups, strict=True)])
    if ordered and len(slots) == 1 and np.ptp(slots[0][known]):
        skill = max(skill, abs(gini(slots[0][known], numbers[known])))
    return float(skill)


def _lookup(numbers: Floats, nominal: bool, y: Floats, folds: list[Fold]) -> Floats:
    """Predict each row by the mean label of its value in other folds, or of the nearest values."""
    values, codes = np.unique(numbers, return_inverse=True)
    predicted = np.full(len(y), y.mean())
    for fold in folds:
        sizes = np.bincount(codes[fold.train], minlength=len(values))
        means = np.bincount(codes[fold.train], y[fold.train], len(values)) / np.maximum(sizes, 1)
        seen = (sizes > 0) & ~np.isnan(values)
        guesses = np.full(len(values), y.mean())
        if not nominal and seen.any():
            guesses = np.nan_to_num(np.interp(values, values[seen], means[seen]), nan=y.mean())
        predicted[fold.valid] = np.where(sizes > 0, means, guesses)[codes[fold.valid]]
    return predicted


def _has_pure_level(column: Column, slots: Floats) -> bool:
    """Say whether a level holds a twentieth of the rows, all of a class that is no majority."""
    codes = factorize(column)
    sizes = np.bincount(codes)
    large = sizes >= max(100, len(codes) / 20)
    sides = [*slots, *(1 - slots if len(slots) == 1 else [])]
    return any(
        side.mean() < 0.7 and np.any(np.bincount(codes, side)[large] == sizes[large])
        for side in sides
    )
