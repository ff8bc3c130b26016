"""Numeric twins of categorical columns."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from ml4_assets.config.section import Section

EncoderCode = Literal["TE", "WE", "ME", "JS", "LO", "CN", "GM"]
ContrastCode = Literal["BD", "HE", "SE"]


class TargetEncodingConfig(Section):
    """The encoders applied to every categorical."""

    target_encoders: list[EncoderCode] = ["TE", "CN"]
    """Codes for classification. An empty list turns target encoding off."""
    enable_regression_target_encoding: bool = True
    """Whether regression gets twins."""
    regression_target_encoders: list[EncoderCode] = ["TE", "CN"]
    """Codes for regression. `WE` is skipped."""
    te_min_samples_leaf: int = 3
    """The level size at which `TE` gives a level's own mean half the weight."""
    te_smoothing: PositiveFloat = 4
    """The width of `TE`'s sigmoid, in rows."""
    relative_to_period: bool = True
    """In a forward run, encode each label's difference from the mean of its own span of time."""
    m_estimate_prior_count: NonNegativeFloat = 20
    """`ME`'s pseudo-count."""
    gm_exact: bool = False
    """Fit `GM`'s full model on any column. 1,000 levels take it 20 seconds a fold."""
    contrast_encoders: list[ContrastCode] = []
    """Backward-difference, Helmert and sum codings."""
    contrast_max_levels: PositiveInt = 20
    """A column with more levels gets no contrast coding."""
