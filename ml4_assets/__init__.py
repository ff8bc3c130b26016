"""Leak-proof feature engineering and AutoML for tables.

Names resolve on first use, so that importing the package loads no library.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "CheckFailedError": "errors",
    "ExperimentComponent": "defs.component",
    "FeatureRecipe": "recipe",
    "FitTask": "training.family",
    "Fitted": "training.family",
    "InputError": "errors",
    "Leakage": "recipe",
    "Locus": "recipe",
    "Ml4Config": "config",
    "Ml4Error": "errors",
    "Ml4Warning": "errors",
    "Model": "model",
    "ModelFamily": "training.family",
    "RecipePlanner": "planning.planner",
    "RecipeStep": "recipe",
    "RecipeTransformer": "pipeline.transformer",
    "Scorer": "model.scorers",
    "build_definitions": "defs.definitions",
    "experiment_definitions": "defs.definitions",
    "fit": "pipeline.fit",
    "load": "model",
    "question_rows": "planning.related.question",
    "read_table": "sources.reader",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
