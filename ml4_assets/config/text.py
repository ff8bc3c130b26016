"""Settings of the text encoders."""

from ml4_assets.config.section import Section


class TextConfig(Section):
    """Text, token lists, misspelt categories and embeddings."""
