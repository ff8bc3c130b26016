"""One fold's rows, and the fold-local chain that all families share on it."""

from functools import cached_property

from ml4_assets.columns import Columns
from ml4_assets.planning.dataset import Dataset
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.steps.chain import Chain


class FoldRows:
    """The chain is fitted when the first family asks for columns, on the training rows alone."""

    def __init__(self, recipe: FeatureRecipe, train: Dataset, valid: Dataset | None = None) -> None:
        self.recipe, self.train, self.valid = recipe, train, valid
        self.chain = Chain.of(recipe.fold_local_steps())

    @cached_property
    def train_columns(self) -> Columns:
        return self.chain.fit_transform(self.train.columns, self.train.y, self.train.inner_folds())

    @cached_property
    def valid_columns(self) -> Columns:
        assert self.valid is not None
        _ = self.train_columns  # fits the chain
        return self.chain.transform(self.valid.columns)
