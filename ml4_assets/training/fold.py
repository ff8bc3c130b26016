"""One fold's rows, after the fold-local chain that all members share on it."""

import time
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe, Kind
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
    """The parts of dates that move with time: a year always, a month in a short history."""
    seconds: float


def encode_fold(data: Dataset, recipe: FeatureRecipe, fold: Fold | None) -> FoldRows:
    """Engineer a fold of rows that have passed the GLOBAL chain: with no fold, all of them."""
    started, chain = time.monotonic(), Chain.of(recipe.fold_local_steps())
    train, valid = (data.take(fold.train), data.take(fold.valid)) if fold else (data, None)
    train = train.having(chain.fit_transform(train.columns, train.y, train.inner_folds()))
    valid = valid and valid.having(chain.transform(valid.columns))
    return FoldRows(recipe, chain, train, valid, _clock(train, recipe), time.monotonic() - started)


def _clock(train: Dataset, recipe: FeatureRecipe) -> frozenset[str]:
    """Leave out other columns that move with time: a temperature, say, may be a cause."""
    if (times := train.isolation.times) is None:
        return frozenset()
    dates = {output.name for output in recipe.steps[0].outputs if output.kind is Kind.TIME}
    provenance = recipe.provenance
    names = [
        name
        for name in recipe.features()
        if dates.issuperset(provenance[name]) or np.array_equal(train.columns[name], times)
    ]
    return frozenset(compress(names, drifts(train.columns.only(names), train.isolation)))
