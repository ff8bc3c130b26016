"""The one schema behind YAML files, command-line flags and Python."""

from ml4_assets.config.root import Ml4Config

__all__ = ["Ml4Config"]
