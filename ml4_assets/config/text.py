"""Settings of the text encoders."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from ml4_assets.config.section import Section


class TextConfig(Section):
    """Text, token lists, misspelt categories and embeddings."""

    text_svd_dim: NonNegativeInt = 4
    """Topics per `text_domain` column. 0 builds none."""
    add_text_linear: bool = True
    """Whether to add a cross-fitted linear model's reading of the `text_domain` columns."""
    text_linear_penalty: PositiveFloat = 3
    """That model's ridge penalty."""
    add_category_spelling: bool = True
    """Whether that model also reads categoricals with more than 40 levels made of words."""
    category_svd_dim: NonNegativeInt = 0
    """Topics of character runs for each of those categoricals. 0 builds none."""
    token_separator: str | None = Field(default=None, min_length=1)
    """Parts the lists in `mt_domain` and `wt_domain`. Default: found in each column's values."""
    weighted_token_dim: PositiveInt = 8
    """Factors per `wt_domain` column."""
    gamma_poisson_dim: PositiveInt = 10
    """Topics per `gp_domain` column."""
    minhash_dim: PositiveInt = 16
    """Fingerprints per `dirty_domain` column."""
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face hub name, or a folder, with `tokenizer.json` and `onnx/model.onnx`."""
    embedding_dim: PositiveInt = 32
    """Principal components kept per `embedding_domain` column."""
