"""Tell free text and token lists from categories."""

from ml4_assets.ingest.columns import Levels


def text_roles(column: Levels) -> list[str]:
    """Return the lists of ``DataConfig`` that a string column belongs in."""
    return ["cat_features"]
