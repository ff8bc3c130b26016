"""How well one column predicts the label with no model: by lookup, by order, or by its words."""

import re

import numpy as np
import pandas as pd

from ml4_assets.columns import Column, Floats, Levels
from ml4_assets.planning.instruments import as_numbers, gini
from ml4_assets.splits import Fold
from ml4_assets.steps import runs
from ml4_assets.steps.text.terms import terms_of

_FEW_LEVELS = 10
# Rows of the other side that each term starts with, so that a rare term cannot look pure.
_DOUBT = 10
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


def class_skills(column: Column, slots: Floats, folds: list[Fold]) -> Floats:
    """Return each class's Gini: out of fold by value or, for numbers, by their plain order."""
    numbers = as_numbers(column)
    known, skills = ~np.isnan(numbers), []
    for slot in slots:
        skill = gini(slot, _lookup(numbers, isinstance(column, Levels), slot, folds))
        if _is_ordered(column, numbers) and np.ptp(slot[known]):
            skill = max(skill, abs(gini(slot[known], numbers[known])))
        skills.append(skill)
    return np.array(skills)


def value_skill(column: Column, y: Floats, folds: list[Fold]) -> float:
    """Return the better of an out-of-fold lookup's R² and, for numbers, that of their ranks."""
    numbers = as_numbers(column)
    known, found = ~np.isnan(numbers), _lookup(numbers, isinstance(column, Levels), y, folds)
    skill = 1 - np.mean((y - found) ** 2) / np.var(y)
    if _is_ordered(column, numbers) and np.ptp(numbers[known]) and np.ptp(y[known]):
        ranks = pd.DataFrame({"x": numbers[known], "y": y[known]}).rank()
        skill = max(skill, ranks["x"].corr(ranks["y"]) ** 2)
    return float(skill)


def is_varied_text(column: Column) -> bool:
    """With only a few values, a lookup learns all that their words could say."""
    return isinstance(column, Levels) and column.n_levels() > _FEW_LEVELS


def word_skills(column: Levels, slots: Floats, folds: list[Fold]) -> Floats:
    """Return each class's Gini when a row goes by its most telling term, learned out of fold."""
    column = column.compact()
    bags, present = terms_of(column.values, "words"), np.flatnonzero(column.codes >= 0)
    starts, ends = bags.starts[column.codes[present]], bags.starts[column.codes[present] + 1]
    rows, terms = present.repeat(ends - starts), bags.columns[runs.positions(starts, ends)]
    sides = np.vstack([slots, 1 - slots]) if len(slots) == 1 else slots
    scores = np.zeros(sides.shape)
    for fold in folds:
        judged = np.isin(np.arange(len(column)), fold.valid)[rows]
        seen, seen_rows = terms[~judged], rows[~judged]
        sizes = np.bincount(seen, minlength=len(bags.keys)) + _DOUBT
        for side, score in zip(sides, scores, strict=True):
            rates = np.bincount(seen, side[seen_rows], len(sizes)) / sizes
            np.maximum.at(score, rows[judged], rates[terms[judged]])
    skills = np.array([gini(side, score) for side, score in zip(sides, scores, strict=True)])
    return skills.max(keepdims=True) if len(slots) == 1 else skills


def stated_share(column: Levels, y: Floats) -> float:
    """Return the share of rows whose text holds their label, to the digits that it shows."""
    unusual = y != pd.Series(y).mode()[0]
    stated = [
        any(_rounds_to(abs(label), found.replace(",", "")) for found in _NUMBER.findall(text or ""))
        for text, label in zip(column.strings()[unusual], y[unusual], strict=True)
    ]
    return float(np.mean(stated)) if stated else 0.0


def _rounds_to(label: float, written: str) -> bool:
    gap = abs(float(written) - label)
    return gap <= min(0.501 * 10.0 ** -len(written.partition(".")[2]), max(0.05 * label, 0.005))


def _is_ordered(column: Column, numbers: Floats) -> bool:
    return not isinstance(column, Levels) and bool(np.isnan(numbers).mean() < 0.5)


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
