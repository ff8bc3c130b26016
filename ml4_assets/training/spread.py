"""Learn from out-of-fold errors how wide each row's interval must be."""

from dataclasses import replace
from itertools import compress

import numpy as np

from ml4_assets.columns import Columns, Floats, Levels
from ml4_assets.config import Ml4Config
from ml4_assets.model.boosters import LightGBM
from ml4_assets.model.scorers import Constant
from ml4_assets.model.spread import ErrorSize, Estimate, Spread, summarise
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe, Kind
from ml4_assets.splits import Isolation
from ml4_assets.splits.drift import drifts
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.target import Target

_MOST_BANDS = 10
_BAND_ROWS = 200
_FOLDS = 3
_MOST_ROUNDS = 150
# One wild error must not decide where others are expected.
_CLIPPED_TAIL = 0.005


def spread_inputs(recipe: FeatureRecipe) -> list[str]:
    """Name the GLOBAL numbers and the user's own categories, as far as scoring has them."""
    made = {output.name for step in recipe.global_steps() for output in step.outputs}
    made -= {output.name for step in recipe.fold_local_steps() for output in step.outputs}
    own = recipe.steps[0].inputs
    return [
        name
        for name, kind in recipe.columns().items()
        if name in made and (kind is Kind.NUMBER or (kind is Kind.CATEGORY and name in own))
    ]


def fit_spread(data: Dataset, estimate: Estimate, cfg: Ml4Config) -> Spread:
    """``data`` holds the rows that ``estimate`` is for, with the columns that may be read."""
    truth, predicted = data.y.values, estimate.values
    errors = (truth - predicted) / estimate.noise
    size, sizes = _error_size(data, np.abs(errors), predicted, cfg)
    errors = errors / sizes
    n_bands = int(np.clip(len(truth) // _BAND_ROWS, 1, _MOST_BANDS))
    band = np.searchsorted(np.quantile(predicted, np.arange(1, n_bands) / n_bands), predicted)
    bands = [band == number for number in np.unique(band)]
    return Spread(
        size,
        centres=np.array([np.median(predicted[rows]) for rows in bands]),
        errors=np.array([summarise(errors[rows]) for rows in bands]),
        zeros=np.array([np.mean(truth[rows] == 0) for rows in bands]),
    )


def _error_size(
    data: Dataset, sizes: Floats, predicted: Floats, cfg: Ml4Config
) -> tuple[ErrorSize | None, Floats | float]:
    """Return the model of errors' sizes, and the size that it gives each row without seeing it."""
    import lightgbm

    sizes = sizes.clip(max=np.quantile(sizes, 1 - _CLIPPED_TAIL))
    # Spans of time stand in for groups: rows of one day or group err together.
    blocks = data.isolation.blocks(_FOLDS * 4)
    keys = Isolation(len(data), groups=blocks, seed=cfg.training.seed)
    if len(data) < _BAND_ROWS or not sizes.any() or not (folds := keys.bag(_FOLDS)):
        return None, 1
    numbers = _steady(data.columns, data.isolation)
    data = replace(data, y=Target(sizes / sizes.mean()), isolation=keys)
    encoder, features, columns = _features(data, numbers)
    model = ErrorSize(encoder, features, Constant(np.ones(1)))
    matrix = model.matrix(columns, predicted)
    params = {
        "objective": "poisson",
        "learning_rate": 0.2,
        "num_leaves": 8,
        "min_data_in_leaf": 30,
        "max_bin": 63,
        "early_stopping_round": 8,
        "num_threads": cfg.training.threads,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }
    rows = lightgbm.Dataset(matrix, data.y.values, free_raw_data=False)
    splits = [(fold.train, fold.valid) for fold in folds]
    bag = lightgbm.cv(params, rows, _MOST_ROUNDS, splits, return_cvbooster=True)["cvbooster"]
    rounds = max(bag.best_iteration, 1)
    for fold, booster in zip(folds, bag.boosters, strict=True):
        sizes[fold.valid] = booster.predict(matrix[fold.valid], num_iteration=rounds)
    trees = lightgbm.train(params | {"early_stopping_round": 0}, rows, rounds)
    return replace(model, scorer=LightGBM(trees.model_to_string().encode())), sizes


def _steady(columns: Columns, isolation: Isolation) -> list[str]:
    """Name the numbers that will mean later what they mean now."""
    names = [name for name, column in columns.items() if not isinstance(column, Levels)]
    return list(compress(names, ~drifts(columns.only(names), isolation)))


def _features(data: Dataset, numbers: list[str]) -> tuple[Chain, tuple[str, ...], Columns]:
    categories = tuple(n for n, column in data.columns.items() if isinstance(column, Levels))
    step = TargetEncode(columns=categories, encoders=("TE",), suffix="_ERROR")
    encoder = Chain((step,))
    columns = encoder.fit_transform(data.columns, data.y, data.inner_folds())
    return encoder, (*numbers, *step.output_names()), columns
