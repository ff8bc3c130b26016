"""How an experiment runs over time."""

from typing import Literal

from ml4_assets.config.section import Section

Cadence = Literal["daily", "weekly", "monthly"]


class OperationsConfig(Section):
    """Partitions, retraining and promotion."""

    partition: Cadence | None = None
    """The length of the time windows that rows fall into. Default: no partitions."""
