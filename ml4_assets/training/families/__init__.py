"""The model families, a file for each. One is imported only when it is asked for."""

from importlib import import_module
from typing import Any

from ml4_assets.plugins import load_class
from ml4_assets.training.family import ModelFamily

_OURS = {
    "GBM": "gbm:LightGBMFamily",
    "CAT": "cat:CatBoostFamily",
    "XGB": "xgb:XGBoostFamily",
    "RF": "forests:RandomForestFamily",
    "XT": "forests:ExtraTreesFamily",
    "LR": "linear:LinearFamily",
    "KERNEL": "kernel:KernelFamily",
    "KNN": "neighbours:NeighboursFamily",
    "TABM": "tabm:TabMFamily",
    "NN": "network:NetworkFamily",
}


def family_named(name: str) -> ModelFamily:
    full = f"{__name__}.{_OURS[name]}" if name in _OURS else name
    return load_class(full, (ModelFamily,), "ml4_assets.families")()


def __getattr__(name: str) -> Any:
    """Saved networks are pickles that name their class here."""
    if name != "NN":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.network").NN
