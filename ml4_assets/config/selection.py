"""Which columns are kept."""

from typing import Literal

from pydantic import Field, PositiveInt

from ml4_assets.config.section import Section, Share

Ranker = Literal["lgbm", "catboost"]


class SelectionConfig(Section):
    """The declared pass judges the user's columns, the engineered pass what the recipe builds."""

    fs_enabled: bool = True
    """Whether weak columns are dropped at all."""
    fs_engineered: bool = False
    """Whether a second pass drops weak engineered columns."""
    fs_rankers: list[Ranker] = Field(default=["lgbm", "catboost"], min_length=1)
    """A column stands at its best position under any of these. CatBoost needs a categorical."""
    fs_min_features: PositiveInt = 30
    """A pass leaves this many columns or fewer alone, and never cuts below it."""
    fs_max_features: PositiveInt = 300
    """The most columns that a pass keeps, protected ones aside."""
    fs_importance_share: Share = 0.99
    """A pass keeps the columns that make up this share of any ranker's importance."""
    fs_rounds: PositiveInt = 100
    """Boosting rounds of the declared pass's rankers."""
    fs_revert_margin: Share = 0.1
    """A prune that loses more than this share of the skill is undone. 0 skips the probe."""
    fs_noise_probe: bool = True
    """Report the columns that do no better than random numbers."""
    fs_sample_rows: int = Field(default=20_000, ge=500)
    """The most rows that any planning model reads."""
    overcorrelated_threshold: Share = 0.95
    """Of two numeric columns whose |r| is above this, the lower-ranked one goes."""
    drop_duplicate_categoricals: bool = True
    """Of two categoricals that partition the rows alike, keep one."""
