"""The limit on how many columns a recipe may build."""

from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError

MAX_FEATURES = 10_000


def twin_width(cfg: Ml4Config, n_classes: int) -> int:
    """Count the twins that the declared categoricals may get, before any time goes on planning."""
    selection, n_columns = cfg.feature_selection, len(cfg.data.cat_features)
    if selection.fs_enabled:
        n_columns = min(n_columns, selection.fs_max_features)
    slots = n_classes if n_classes > 2 else 1
    return n_columns * sum(1 if c == "CN" else slots for c in cfg.target_encoding.target_encoders)


def require_width(width: int) -> None:
    if width > MAX_FEATURES:
        raise InputError(
            f"The recipe would build {width:,} columns, and the limit is {MAX_FEATURES:,}. Lower "
            "feature_selection.fs_max_features, or use fewer target encoders or classes."
        )
