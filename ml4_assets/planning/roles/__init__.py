"""What each column is, told from its name and values. Start at `resolve`."""

from ml4_assets.planning.roles.inference import resolve, with_roles

__all__ = ["resolve", "with_roles"]
