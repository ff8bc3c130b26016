"""Changes to the training rows."""

from typing import Literal

from pydantic import Field, PositiveInt

from ml4_assets.config.section import Section

Resampler = Literal["oversample", "undersample", "smote"]


class SamplingConfig(Section):
    """Resampling and outlier removal. Neither touches a row that is scored or measured."""

    method: Resampler | None = None
    """How to even out the classes."""
    ratio: float = Field(default=1, gt=0, le=1)
    """The size of each small class afterwards, relative to the largest."""
    smote_neighbors: PositiveInt = 5
    """The neighbours among which SMOTE interpolates."""
    outlier_fraction: float = Field(default=0, ge=0, lt=0.5)
    """The share of training rows that an isolation forest removes."""
