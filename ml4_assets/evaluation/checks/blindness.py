"""Change labels, run the real chain again, and see whether features move."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ml4_assets.columns import Bools, Column, Columns, Ints, Levels
from ml4_assets.config import Ml4Config
from ml4_assets.errors import quoted
from ml4_assets.evaluation.checks.differences import close, differing
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe, Leakage, RecipeStep
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.target import Target


def _draws_to_catch(share: float) -> int:
    """Return how many rows meet, 19 times in 20, a fault that touches this share of them."""
    return math.ceil(math.log(0.05) / math.log(1 - share))


_ROWS = _draws_to_catch(0.01)
_SUSPECTS = _draws_to_catch(0.1)


def label_blindness(train: Dataset, recipe: FeatureRecipe, cfg: Ml4Config) -> Verdict:
    data, rng = train.sample(_ROWS), np.random.default_rng(cfg.training.seed)

    # Training never hands the target to a GLOBAL step. Here it is on offer, so as to be missed.
    columns, shuffled = (
        _chain(recipe.global_steps()).fit_transform(data.columns.updated({cfg.target: labels}))
        for labels in (data.y.values, rng.permutation(data.y.values))
    )
    if moved := differing(columns.only(_outputs(recipe.global_steps())), shuffled):
        return _failure(moved, "GLOBAL", "the target was shuffled", recipe)
    if moved := _leaking(data.having(columns), recipe.fold_local_steps(), rng):
        return _failure(moved, "FOLD_LOCAL", "labels that a row may not see changed", recipe)
    return Verdict("label_blindness", True, f"No feature moved with a label, on {len(data)} rows.")


def _leaking(data: Dataset, steps: Sequence[RecipeStep], rng: np.random.Generator) -> list[str]:
    """Test every row, a fold at a time, and then alone some of the rows that moved.

    A row may move with its fold and be innocent: a look-back reads the fold's earlier labels.
    """
    inner, steps = data.inner_folds(), _label_readers(steps)

    def features(some: Sequence[RecipeStep], y: Target) -> Columns:
        return _chain(some).fit_transform(data.columns, y, inner)

    before, suspects = features(steps, data.y), dict[str, list[int]]()
    for rows in _batches(data):
        after = features(steps, _changed(data.y, _off_limits(data, rows)))
        for step in steps:
            moved = [_moved(before[name][rows], after[name][rows]) for name in _outputs([step])]
            suspects.setdefault(step.step_id, []).extend(rows[np.any(moved, axis=0)])
    for step in steps:
        needed = _needed_by([step], steps)
        for row in rng.permutation(suspects[step.step_id])[:_SUSPECTS, np.newaxis]:
            after = features(needed, _changed(data.y, _off_limits(data, row)))
            if leaks := [n for n in _outputs([step]) if _moved(before[n][row], after[n][row])]:
                return leaks
    return []


def _batches(data: Dataset) -> Iterator[Ints]:
    """Yield each inner fold's rows, and those that no fold covers."""
    left = np.ones(len(data), dtype=bool)
    for fold in data.isolation.inner():
        left[fold.valid] = False
        yield fold.valid
    if left.any():
        yield np.flatnonzero(left)


def _label_readers(steps: Sequence[RecipeStep]) -> list[RecipeStep]:
    """A chain hands labels to these alone, so the rest can leak only what these have leaked."""
    readers = [s for s in steps if s.leakage is Leakage.TARGET_AWARE_STAT and s.outputs]
    return _needed_by(readers, steps)


def _needed_by(wanted: Sequence[RecipeStep], steps: Sequence[RecipeStep]) -> list[RecipeStep]:
    """Return some steps with those that they read from, in order."""
    kept, read = list[RecipeStep](), set[str]()
    for step in reversed(steps):
        if step in wanted or read.intersection(_outputs([step])):
            kept.insert(0, step)
            read.update(step.inputs)
    return kept


def _outputs(steps: Sequence[RecipeStep]) -> list[str]:
    return [output.name for step in steps for output in step.outputs]


def _chain(steps: Sequence[RecipeStep]) -> Chain:
    """Leave out the drops, so that what they would hide is compared too."""
    return Chain.of(step for step in steps if step.outputs)


def _moved(before: Column, after: Column) -> Bools:
    if isinstance(before, Levels) and isinstance(after, Levels):
        return np.asarray(before.strings() != after.strings())
    return ~close(before, after)


def _off_limits(data: Dataset, rows: Ints) -> Bools:
    """Mark the rows, their groups, and every row whose label was not final before their times."""
    keys, marked = data.isolation, np.isin(np.arange(len(data)), rows)
    if keys.groups is not None:
        marked |= np.isin(keys.groups, keys.groups[rows])
    if keys.times is not None:
        marked |= keys.times + keys.delay >= keys.times[rows].min()
    return np.asarray(marked)


def _changed(y: Target, rows: Bools) -> Target:
    others = (y.values + 1) % y.n_classes if y.n_classes else y.values + 3 * y.values.std() + 1
    return replace(y, values=np.where(rows, others, y.values))


def _failure(moved: list[str], locus: str, change: str, recipe: FeatureRecipe) -> Verdict:
    steps = [step.step_id for step in recipe.steps if any(o.name in moved for o in step.outputs)]
    message = (
        f"The {locus} column {quoted(moved)} changed when {change}. "
        f"The step {quoted(steps)} leaks the label: mend or remove it."
    )
    return Verdict("label_blindness", False, message, tuple(moved))
