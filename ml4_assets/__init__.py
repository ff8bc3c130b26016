"""Leak-proof feature engineering and AutoML for tables.

Names resolve on first use, so that importing the package loads no library.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "AggregateStep": "steps.base",
    "CheckFailedError": "errors",
    "ExperimentComponent": "defs.component",
    "FeatureRecipe": "recipe",
    "FitTask": "training.family",
    "Fitted": "training.family",
    "InputError": "errors",
    "Kind": "recipe",
    "LabelFreeStep": "steps.base",
    "Leakage": "recipe",
    "Levels": "columns",
    "Locus": "recipe",
    "Ml4Classifier": "pipeline.estimators",
    "Ml4Config": "config",
    "Ml4Error": "errors",
    "Ml4Regressor": "pipeline.estimators",
    "Ml4Warning": "errors",
    "Model": "model",
    "ModelFamily": "training.family",
    "Output": "recipe",
    "RecipePlanner": "planning.planner",
    "RecipeStep": "recipe",
    "RecipeTransformer": "pipeline.transformer",
    "Scorer": "model.scorers",
    "TargetAwareStep": "steps.base",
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
