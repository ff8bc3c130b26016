"""The one owner of random, grouped and forward splits."""

from ml4_assets.splits.isolation import Fold, Isolation

__all__ = ["Fold", "Isolation"]
