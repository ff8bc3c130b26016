"""Per-entity history."""

from datetime import timedelta

from pydantic import Field, PositiveInt

from ml4_assets.config.section import Duration, Section


class TemporalConfig(Section):
    """Look-backs over an entity's earlier rows."""

    enabled: bool | None = None
    """`true` builds those named here, and `false` none. Default: where an entity recurs over
    `split.time_column` they are tried, and kept if they pay."""
    event_time_column: str | None = None
    """Orders an entity's rows. Default: `split.time_column`."""
    entity_columns: list[str] = []
    """The columns that name an entity, each with a history of its own. Default: one history."""
    lag_features: list[str] = []
    """The numeric columns to look back on."""
    distinct_features: list[str] = []
    """The columns whose distinct values are counted in each time window."""
    lags: list[PositiveInt] = [1, 2]
    """How many of an entity's timestamps back each lag reaches."""
    rolling_windows: list[PositiveInt] = [7]
    """How many of an entity's timestamps each rolling statistic covers."""
    time_windows: list[Duration] = [timedelta(days=1), timedelta(days=7)]
    """The trailing spans in which rows and distinct values are counted."""
    ewma_alpha: float = Field(default=0.3, gt=0, le=1)
    """The weight of the latest value in the exponential moving average."""
    add_target_lags: bool = False
    """Whether to look back on labels older than `split.label_delay` too."""

    def columns(self) -> list[str]:
        """Return the columns that this section reads by name."""
        looked_at = [*self.lag_features, *self.distinct_features]
        named = [self.event_time_column, *self.entity_columns, *looked_at]
        return [name for name in named if name] if self.enabled else []
