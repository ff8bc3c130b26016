"""The fitted model: scoring, reasons, save and load."""

from ml4_assets.model.model import Model, load

__all__ = ["Model", "load"]
