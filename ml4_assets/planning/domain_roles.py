"""Recognise emails, addresses, card numbers and the like from a column's values."""

from ml4_assets.ingest.columns import Levels


def domain_role(name: str, column: Levels) -> str | None:
    """Return the list of ``DataConfig`` that the column belongs in, if a parser suits it."""
    return None
