"""The frozen plan: which steps run, where, and on what."""

from ml4_assets.recipe.recipe import FeatureRecipe, FoldLocalSpec
from ml4_assets.recipe.step import Kind, Leakage, Locus, Output, RecipeStep

__all__ = ["FeatureRecipe", "FoldLocalSpec", "Kind", "Leakage", "Locus", "Output", "RecipeStep"]
