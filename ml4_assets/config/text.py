"""Settings of the text encoders."""

from pydantic import Field

from ml4_assets.config.section import Section


class TextConfig(Section):
    """Text, token lists, misspelt categories and embeddings."""

    text_svd_dim: int = Field(default=8, ge=0)
    """Topics per `text_domain` column. 0 builds none."""
    add_text_linear: bool = True
    """Whether to add a cross-fitted linear model's reading of the `text_domain` columns."""
    text_linear_penalty: float = Field(default=3, gt=0)
    """That model's ridge penalty."""
    category_svd_dim: int = Field(default=8, ge=0)
    """Spelling topics per categorical that has more than 40 levels made of words. 0 builds none."""
