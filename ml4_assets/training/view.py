"""Which of a family's columns one member reads, and which way each may move its prediction."""

from ml4_assets.columns import Levels
from ml4_assets.recipe import FeatureRecipe, Kind, Output
from ml4_assets.steps.base import Step
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.interactions.bin import QuantileBin
from ml4_assets.steps.interactions.concat import Concat
from ml4_assets.steps.text.linear import TextLinear
from ml4_assets.training.fold import FoldRows
from ml4_assets.training.roster import Candidate

# The twin of a category with few levels is precise, and trees use it to tell those levels apart.
_FEW_LEVELS = 30


def view(fold: FoldRows, candidate: Candidate) -> dict[str, Kind]:
    """Return the columns that the member reads: all, if its options would leave it none."""
    recipe = fold.recipe
    every = recipe.features(candidate.family_name)
    unread = set() if candidate.twins else _spare_twins(recipe, candidate.family_name)
    if not candidate.clock:
        unread |= fold.drifting
    if not candidate.native_categories:
        unread |= {name for name, kind in every.items() if kind is Kind.CODE}
    return {name: kind for name, kind in every.items() if name not in unread} or every


def signs(fold: FoldRows, candidate: Candidate) -> dict[str, int]:
    """Return the user's constraints, and the member's own."""
    recipe = fold.recipe
    if not candidate.rising_twins or len(recipe.classes) > 2:
        return recipe.monotone
    categories = {n: c for n, c in fold.train.columns.items() if isinstance(c, Levels)}
    noisy = {name for name, column in categories.items() if column.n_levels() > _FEW_LEVELS}
    rising = [
        *(o for o in _outputs(recipe, TargetEncode) if o.sources[0] in noisy),
        *_outputs(recipe, TextLinear),
    ]
    # A level's count (`_CN`) says nothing of which way the target goes.
    return {
        o.name: 1 for o in rising if o.name.rstrip("_") != f"{o.sources[0]}_CN"
    } | recipe.monotone


def _spare_twins(recipe: FeatureRecipe, family: str) -> set[str]:
    """Return the twins of mined categories, and of those that the family encodes its own way."""
    replaced = {output.name for output in _outputs(recipe, Concat, QuantileBin)}
    for step in recipe.steps:
        if family in step.families and step.kind != TargetEncode.kind:
            replaced.update(step.inputs)
    return {twin.name for twin in _outputs(recipe, TargetEncode) if twin.sources[0] in replaced}


def _outputs(recipe: FeatureRecipe, *steps: type[Step]) -> list[Output]:
    kinds = {step.kind for step in steps}
    return [output for step in recipe.steps if step.kind in kinds for output in step.outputs]
