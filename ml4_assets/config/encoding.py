"""How each model family sees a categorical."""

from typing import Literal

from pydantic import Field, NegativeInt, PositiveFloat, PositiveInt

from ml4_assets.config.section import Section, Share

Encoding = Literal["ordinal", "label", "onehot", "dummy", "binary", "hash", "target", "embedding"]


class EncodingConfig(Section):
    """Encodings chosen by family and number of levels, beside the shared twins."""

    strategy: Literal["shared", "model_aware"] = "model_aware"
    """`shared` gives every family the twins and declared orders alone, whatever the overrides."""
    ordinal_orders: dict[str, list[str]] = {}
    """The levels of ordered columns, lowest first. Ordered types and common scales need none."""
    overrides: dict[str, Encoding] = {}
    """The encoding of a column for every family, whatever its number of levels."""
    low_cardinality: PositiveInt = 10
    """Up to here, linear models get dummies and networks one-hot columns."""
    medium_cardinality: PositiveInt = 100
    """Up to here, linear models and neighbours get one-hot columns."""
    high_cardinality: PositiveInt = 1000
    """Up to here, trees get labels."""
    max_categories: int = Field(default=50, ge=2)
    """The most one-hot columns per categorical. Other levels are pooled."""
    min_frequency: Share = 0.01
    """Above `low_cardinality`, a level with a smaller share of rows is pooled."""
    use_frequency_order: bool = True
    """Number labels from the commonest level down, rather than alphabetically."""
    unknown_value: NegativeInt = -1
    """The label of a level that training never saw, and the rank of one outside its order."""
    n_components: PositiveInt = 32
    """Hash buckets."""
    linear_smoothing: PositiveFloat | None = None
    """Gives linear models a target encoding with this pseudo-count. Default: the twin, else 10."""
    tree_smoothing: PositiveFloat | None = None
    """Gives trees a target encoding with this pseudo-count. Default: the twin, else 20."""
