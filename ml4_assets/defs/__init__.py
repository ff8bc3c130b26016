"""A home's experiments as Dagster definitions. The logic lives in `operations`."""

from ml4_assets.defs.definitions import build_definitions

__all__ = ["build_definitions"]
