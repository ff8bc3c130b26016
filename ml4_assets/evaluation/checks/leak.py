"""Look for an input column that all but is the label, or one of its classes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ml4_assets.columns import Column, Floats, Ints, Levels, factorize
from ml4_assets.config import Ml4Config
from ml4_assets.config.data import Label
from ml4_assets.errors import quoted
from ml4_assets.evaluation.checks import alone
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.instruments import as_numbers
from ml4_assets.splits import Fold

_LEAK, _STRONG = 0.999, 0.97
_QUANTILES, _CHANCE = 4, 0.001
_MIN_ROWS, _MIN_CLASS_ROWS = 50, 10
_CELLS, _TEXT_ROWS = 400_000, 1_000
_FOLDS = 4


@dataclass(frozen=True)
class _Finding:
    """What one column says of the label."""

    skill: float
    leak: str | None = None
    """How it gives the label away, if it does."""
    suspicious: bool = False


@dataclass(frozen=True, eq=False)
class _Sample:
    data: Dataset
    folds: list[Fold]
    slots: Floats
    """A regression's values, or the indicators of the classes that have rows enough."""
    labels: list[Label]


def target_leak(data: Dataset, cfg: Ml4Config) -> Verdict:
    names = [n for n in data.columns if n not in (*cfg.checks.allow_leaks, cfg.split.time_column)]
    sample = _sample(data, int(np.clip(_CELLS // max(len(names), 1), 2_000, 20_000)))
    if sample is None:
        return Verdict.not_run("target_leak", "There are too few labelled rows to tell.")
    texts = _sample(sample.data, _TEXT_ROWS) or sample
    findings = {name: _examine(name, sample, texts, cfg.target) for name in names}
    if leaks := {name: found.leak for name, found in findings.items() if found.leak}:
        causes = " ".join(
            f"{quoted(name for name in leaks if leaks[name] == how)} {how}."
            for how in dict.fromkeys(leaks.values())
        )
        remedy = (
            "If it is not known before the label, add it to data.drop_columns (--drop); else to "
            "checks.allow_leaks."
        )
        return Verdict("target_leak", False, f"{causes} {remedy}", tuple(leaks))
    if suspects := [name for name, found in findings.items() if found.suspicious]:
        message = (
            f"{quoted(suspects)} is very strong alone, or singles out rows of one class. "
            "Make sure that it is known before the label."
        )
        return Verdict("target_leak", True, message, tuple(suspects), warning=True)
    best = max((found.skill for found in findings.values()), default=0)
    return Verdict("target_leak", True, f"The strongest column alone has a skill of {best:.3f}.")


def _sample(data: Dataset, most: int) -> _Sample | None:
    data = data.take(_fair_sample(data, most))
    slots, labels = data.y.slots(), list(data.classes)
    if data.y.n_classes:
        sizes = slots.sum(axis=1)
        large = np.flatnonzero(np.minimum(sizes, len(data) - sizes) >= _MIN_CLASS_ROWS)
        slots, labels = slots[large], [labels[-len(sizes) :][i] for i in large]
    # Time is ignored, as a leak needs no past; groups are not, as knowing a group is no leak.
    folds = replace(data.isolation, times=None).bag(_FOLDS)
    if len(data) < _MIN_ROWS or not len(slots) or not folds or np.ptp(slots) == 0:
        return None
    return _Sample(data, folds, slots, labels)


def _fair_sample(data: Dataset, most: int) -> Ints:
    """Sample in proportion, but keep enough of each rare class to see it given away."""
    rows = data.isolation.sample(most)
    if not data.y.n_classes or len(rows) == len(data):
        return rows
    members = (np.flatnonzero(data.y.values == code) for code in range(data.y.n_classes))
    least = 3 * _MIN_CLASS_ROWS
    extra = [
        own[:: len(own) // least or 1] for own in members if len(own) * most < least * len(data)
    ]
    return np.unique(np.concatenate([rows, *extra]))


def _examine(name: str, sample: _Sample, texts: _Sample, target: str) -> _Finding:
    column, text = sample.data.columns[name], texts.data.columns[name]
    whole = f"alone predicts {target!r} all but perfectly"
    if not sample.data.y.n_classes:
        skill = alone.value_skill(column, sample.slots[0], sample.folds)
        stated = alone.is_varied_text(text) and alone.stated_share(text, texts.slots[0]) >= _STRONG
        leak = whole if skill >= _LEAK else f"states {target!r} in its text" if stated else None
        return _Finding(skill, leak, skill >= _STRONG)

    skills = alone.class_skills(column, sample.slots, sample.folds)
    skill, best = float(skills.mean()), int(skills.argmax())
    if skill >= _LEAK:
        return _Finding(skill, whole)
    if skills[best] >= _LEAK and _only_marks(column, best, sample):
        return _Finding(skill, f"gives away which rows have {target!r} {sample.labels[best]!r}")
    words = np.zeros(1)
    if alone.is_varied_text(text):
        words = alone.word_skills(text, texts.slots, texts.folds)
        if words.max() >= _LEAK:
            return _Finding(skill, f"has words that give {target!r} away")
    strong = max(skill, words.max()) >= _STRONG or skills[best] >= _LEAK
    return _Finding(skill, suspicious=strong or _has_pure_level(column, sample.slots))


def _only_marks(column: Column, slot: int, sample: _Sample) -> bool:
    """Tell a mark on one class from a trait that sets it apart: that says something of the rest.

    A petal's length singles out one iris, but it ranks the other two as well.
    """
    from scipy.stats import chi2_contingency

    rest = sample.slots[slot] == 0
    values = column[rest]
    if not isinstance(values, Levels):
        values = np.ceil(pd.Series(as_numbers(values)).rank(pct=True).to_numpy() * _QUANTILES)
    counts = pd.crosstab(factorize(values), sample.data.y.values[rest])
    return bool(chi2_contingency(counts).pvalue > _CHANCE)


def _has_pure_level(column: Column, slots: Floats) -> bool:
    """Say whether a class that is no majority fills a large level, or all the unusual values."""
    codes = factorize(column)
    sizes = np.bincount(codes)
    large, unusual = sizes >= max(100, len(codes) / 20), codes != sizes.argmax()
    return any(
        np.any(np.bincount(codes, side)[large] == sizes[large])
        or (unusual.sum() >= max(30, side.sum() / 2) and side[unusual].mean() >= _STRONG)
        for side in [*slots, *(1 - slots if len(slots) == 1 else [])]
        if side.mean() < 0.7
    )
