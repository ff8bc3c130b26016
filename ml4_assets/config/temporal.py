"""Per-entity history."""

from ml4_assets.config.section import Section


class TemporalConfig(Section):
    """Look-backs over an entity's earlier rows."""

    enabled: bool = False
    """Whether to build them."""
    event_time_column: str | None = None
    """Orders an entity's rows. Default: `split.time_column`."""
    entity_columns: list[str] = []
    """The columns that name an entity. Each has a history of its own."""
    lag_features: list[str] = []
    """The numeric columns to look back on."""

    def columns(self) -> list[str]:
        """Return the columns that this section reads by name."""
        named = [self.event_time_column, *self.entity_columns, *self.lag_features]
        return [name for name in named if name] if self.enabled else []
