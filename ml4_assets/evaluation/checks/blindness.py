"""Change labels, run the real chain again, and see whether features move."""

import numpy as np

from ml4_assets.columns import Bools, Columns
from ml4_assets.config import Ml4Config
from ml4_assets.errors import quoted
from ml4_assets.evaluation.checks.differences import differing
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe, RecipeStep
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.target import Target

_ROWS = 300
_PROBES = 3


def label_blindness(train: Dataset, recipe: FeatureRecipe, cfg: Ml4Config) -> Verdict:
    data, rng = train.sample(_ROWS), np.random.default_rng(cfg.training.seed)

    # Training never hands the target to a GLOBAL step. Here it is on offer, so as to be missed.
    columns, shuffled = (
        _chain(recipe.global_steps()).fit_transform(data.columns.updated({cfg.target: labels}))
        for labels in (data.y.values, rng.permutation(data.y.values))
    )
    produced = [output.name for step in recipe.global_steps() for output in step.outputs]
    if moved := differing(columns.only(produced), shuffled):
        return _failure(moved, "GLOBAL", "the target was shuffled", recipe)

    inner = data.inner_folds()

    def features(y: Target) -> Columns:
        return _chain(recipe.fold_local_steps()).fit_transform(columns, y, inner)

    produced = [output.name for step in recipe.fold_local_steps() for output in step.outputs]
    before = features(data.y).only(produced)
    covered = [fold.valid for fold in inner.folds[::-1]] or [np.arange(len(data))]
    for probe in range(_PROBES):
        row = rng.choice(covered[probe % len(covered)], 1)
        after = features(_changed(data.y, _off_limits(data, int(row[0]))))
        if moved := differing(before.take(row), after.take(row)):
            return _failure(moved, "FOLD_LOCAL", "labels that a row may not see changed", recipe)
    return Verdict("label_blindness", True, f"No feature moved with a label, on {len(data)} rows.")


def _chain(steps: tuple[RecipeStep, ...]) -> Chain:
    """Leave out the drops, so that what they would hide is compared too."""
    return Chain.of(step for step in steps if step.outputs)


def _off_limits(data: Dataset, row: int) -> Bools:
    """Mark the row, its group, and every row whose label was not final before its time."""
    keys, marked = data.isolation, np.arange(len(data)) == row
    if keys.groups is not None:
        marked |= keys.groups == keys.groups[row]
    if keys.times is not None:
        marked |= keys.times + keys.delay >= keys.times[row]
    return np.asarray(marked)


def _changed(y: Target, rows: Bools) -> Target:
    others = (y.values + 1) % y.n_classes if y.n_classes else y.values + 3 * y.values.std() + 1
    return Target(np.where(rows, others, y.values), y.n_classes)


def _failure(moved: list[str], locus: str, change: str, recipe: FeatureRecipe) -> Verdict:
    steps = [step.step_id for step in recipe.steps if any(o.name in moved for o in step.outputs)]
    message = (
        f"The {locus} column {quoted(moved)} changed when {change}. "
        f"The step {quoted(steps)} leaks the label: mend or remove it."
    )
    return Verdict("label_blindness", False, message, tuple(moved))
