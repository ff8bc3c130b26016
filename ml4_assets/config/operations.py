"""How an experiment runs over time."""

from datetime import date, timedelta
from typing import Literal, Self, get_args

from pydantic import model_validator

from ml4_assets.config.section import Duration, Section

Cadence = Literal["daily", "weekly", "monthly", "quarterly"]


class OperationsConfig(Section):
    """Partitions, retraining and promotion."""

    partition: Cadence | None = None
    """The length of the time windows that rows fall into. Default: no partitions."""
    first_partition: date | None = None
    """A day in the first window. Earlier rows are left out. `ml4 run` fills it in."""
    retrain: Cadence | None = None
    """How often a model is trained. Default: monthly, or as `partition` if that is longer."""
    exclude_partitions: list[date] = []
    """A day in each window whose rows nothing may use, such as one that fails a check for good."""
    promotion: Literal["automatic", "manual"] = "automatic"
    """With `manual`, only `ml4 promote` changes the champion."""
    automate: bool = True
    """Let the daemon rebuild what new, late and corrected files make stale."""
    settle_time: Duration = timedelta(seconds=20)
    """How long the source files must have been still before the daemon reads them."""

    @property
    def training_cadence(self) -> Cadence:
        return self.retrain or ("quarterly" if self.partition == "quarterly" else "monthly")

    @model_validator(mode="after")
    def _retrain_no_oftener_than_rows_arrive(self) -> Self:
        length = get_args(Cadence).index
        if self.partition and length(self.training_cadence) < length(self.partition):
            raise ValueError(f"retrain must be {self.partition} like partition, or less often")
        return self
