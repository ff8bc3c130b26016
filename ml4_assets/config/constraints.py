"""Shapes that the model must respect."""

from typing import Literal

from pydantic import Field

from ml4_assets.config.section import Section, Share


class ConstraintsConfig(Section):
    """Monotone directions and scorecards, for binary and regression targets."""

    monotone: dict[str, Literal[1, -1]] = {}
    """Numeric columns that may only raise (1) or only lower (-1) the prediction."""
    derive_monotone: bool = False
    """Also constrain the numeric columns whose trend with the target is clear."""
    derive_min_correlation: Share = 0.1
    """The least |Spearman correlation| of a clear trend."""
    regulated_kind: Literal["scorecard"] | None = None
    """`scorecard` builds a logistic model on weights of evidence, with a points table."""
    coarse_max_bands: int = Field(default=8, ge=2)
    """The most bands per numeric column of a scorecard."""
    coarse_min_share: float = Field(default=0.05, gt=0, le=0.5)
    """The least share of rows in a band."""
