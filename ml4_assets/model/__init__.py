"""The fitted model: scoring, reasons, save and load."""

from ml4_assets.model.files import load
from ml4_assets.model.model import Model

__all__ = ["Model", "load"]
