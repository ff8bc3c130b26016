"""Checks on a recipe: each step runs where it may, and no feature moves with a label."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ml4_assets.columns import Bools, Columns, Ints
from ml4_assets.config import Ml4Config
from ml4_assets.errors import quoted
from ml4_assets.evaluation.checks.differences import differing, moved
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe, Leakage, RecipeStep
from ml4_assets.recipe.step import steps_making
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.registry import step_class
from ml4_assets.steps.target import Target

# So many rows meet, 19 times in 20, a fault that touches one row in a hundred; and one in ten.
_ROWS, _RETESTED_ROWS = 299, 29


def locus_legality(recipe_json: str) -> Verdict:
    steps, faults = json.loads(recipe_json)["steps"], []
    for step in steps:
        name, known = step["step_id"], step_class(step["kind"])
        if known is None:
            faults.append(f"{name!r} is of the unknown kind {step['kind']!r}")
        elif step["leakage"] != known.leakage or step["locus"] not in known.loci:
            faults.append(
                f"{name!r} is recorded as {step['leakage']} in {step['locus']}, but {known.kind} "
                f"is {known.leakage} and runs in {' or '.join(known.loci)}"
            )
    if faults:
        return Verdict("locus_legality", False, f"Step {'; '.join(faults)}. Plan the recipe again.")
    return Verdict("locus_legality", True, f"All {len(steps)} steps run where their kind may.")


def label_blindness(train: Dataset, recipe: FeatureRecipe, cfg: Ml4Config) -> Verdict:
    data, rng = train.sample(_ROWS), np.random.default_rng(cfg.training.seed)

    # Training never hands the target to a GLOBAL step. Here it is on offer, so as to be missed.
    columns, changed = (
        _chain(recipe.global_steps()).fit_transform(data.columns.updated({cfg.target: labels}))
        for labels in (data.y.values, rng.permutation(_changed(data.y, True).values))
    )
    if leaks := differing(columns.only(_outputs(recipe.global_steps())), changed):
        return _failure(leaks, "GLOBAL", "the target was changed", recipe)
    if leaks := _leaking(data.having(columns), recipe.fold_local_steps(), rng):
        return _failure(leaks, "FOLD_LOCAL", "labels that a row may not see changed", recipe)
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
            marks = [moved(before[name][rows], after[name][rows]) for name in _outputs([step])]
            suspects.setdefault(step.step_id, []).extend(rows[np.any(marks, axis=0)])
    for step in steps:
        needed = steps_making(_outputs([step]), steps)
        for row in rng.permutation(suspects[step.step_id])[:_RETESTED_ROWS, np.newaxis]:
            after = features(needed, _changed(data.y, _off_limits(data, row)))
            if leaks := [n for n in _outputs([step]) if moved(before[n][row], after[n][row])]:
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
    readers = [step for step in steps if step.leakage is Leakage.TARGET_AWARE_STAT]
    return steps_making(_outputs(readers), steps)


def _outputs(steps: Sequence[RecipeStep]) -> list[str]:
    return [output.name for step in steps for output in step.outputs]


def _chain(steps: Sequence[RecipeStep]) -> Chain:
    """Leave out the drops, so that what they would hide is compared too."""
    return Chain.of(step for step in steps if step.outputs)


def _off_limits(data: Dataset, rows: Ints) -> Bools:
    """Mark the rows, their groups, and every row whose label was not final before their times."""
    keys, marked = data.isolation, np.isin(np.arange(len(data)), rows)
    if keys.groups is not None:
        marked |= np.isin(keys.groups, keys.groups[rows])
    if keys.times is not None:
        marked |= keys.times + keys.delay >= keys.times[rows].min()
    return np.asarray(marked)


def _changed(y: Target, rows: Bools | bool) -> Target:
    """A number moves by more than its size, or beside a large offset it would pass for rounding."""
    step = 3 * y.values.std() + abs(y.values.mean()) + 1
    others = (y.values + 1) % y.n_classes if y.n_classes else y.values + step
    return replace(y, values=np.where(rows, others, y.values))


def _failure(leaks: list[str], locus: str, change: str, recipe: FeatureRecipe) -> Verdict:
    steps = [step.step_id for step in recipe.steps if any(o.name in leaks for o in step.outputs)]
    message = (
        f"The {locus} column {quoted(leaks)} changed when {change}. "
        f"The step {quoted(steps)} leaks the label: mend or remove it."
    )
    return Verdict("label_blindness", False, message, tuple(leaks))
