"""One fold's rows, after the fold-local chain that all members share on it."""

import time
from dataclasses import dataclass

from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.splits.drift import drifts
from ml4_assets.splits.isolation import Fold
from ml4_assets.steps.chain import Chain


@dataclass(frozen=True, eq=False)
class FoldRows:
    recipe: FeatureRecipe
    chain: Chain
    """Fitted on the training rows alone."""
    train: Dataset
    valid: Dataset | None
    drifting: frozenset[str]
    """The features whose level moves with time."""
    seconds: float


def encode_fold(data: Dataset, recipe: FeatureRecipe, fold: Fold | None) -> FoldRows:
    """Engineer a fold of rows that have passed the GLOBAL chain: with no fold, all of them."""
    started, chain = time.monotonic(), Chain.of(recipe.fold_local_steps())
    train, valid = (data.take(fold.train), data.take(fold.valid)) if fold else (data, None)
    train = train.having(chain.fit_transform(train.columns, train.y, train.inner_folds()))
    valid = valid and valid.having(chain.transform(valid.columns))
    names = list(recipe.features())
    moves = drifts(train.columns.only(names), train.isolation)
    drifting = frozenset(name for name, moved in zip(names, moves, strict=True) if moved)
    return FoldRows(recipe, chain, train, valid, drifting, time.monotonic() - started)
