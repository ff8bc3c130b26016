"""How an experiment runs over time, and what its checks tolerate."""

from datetime import UTC, date, datetime, timedelta
from typing import Literal, Self, get_args

from pydantic import NonNegativeFloat, field_validator, model_validator

from ml4_assets.config.section import Duration, Section, Share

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
    frozen_recipe: date | None = None
    """A day or a month in the training window whose plan all later windows refit."""
    as_of: datetime | None = None
    """When the labels were exported: later ones are not final. A window's end wins if earlier."""
    promotion: Literal["automatic", "manual"] = "automatic"
    """With `manual`, only `ml4 promote` changes the champion."""
    automate: bool = True
    """Let the daemon rebuild what new, late and corrected files make stale."""
    settle_time: Duration = timedelta(seconds=20)
    """How long the source files must have been still before the daemon reads them."""

    @property
    def training_cadence(self) -> Cadence:
        return self.retrain or ("quarterly" if self.partition == "quarterly" else "monthly")

    @field_validator("frozen_recipe", mode="before")
    @classmethod
    def _month_as_its_first_day(cls, key: object) -> object:
        return f"{key}-01" if isinstance(key, str) and key.count("-") == 1 else key

    @field_validator("as_of", mode="before")
    @classmethod
    def _written_as_a_moment(cls, moment: object) -> object:
        if moment is None or moment == "now":
            return None
        try:
            read = datetime.fromisoformat(str(moment))
        except ValueError:
            raise ValueError("write a moment such as 2024-03-31 or 2024-03-31T18:00") from None
        return read.astimezone(UTC).replace(tzinfo=None) if read.tzinfo else read

    @model_validator(mode="after")
    def _retrain_no_oftener_than_rows_arrive(self) -> Self:
        length = get_args(Cadence).index
        if self.partition and length(self.training_cadence) < length(self.partition):
            raise ValueError(f"retrain must be {self.partition} like partition, or less often")
        return self


class ChecksConfig(Section):
    """What the checks tolerate."""

    allow_leaks: list[str] = []
    """Columns that may predict the target all but perfectly."""
    max_unreadable_share: Share = 0.05
    """`schema_contract` fails when more of a column's cells than this cannot be read."""
    max_prune_cost: Share = 0.02
    """`prune_cost` warns when a prune that was kept lost more of the skill than this."""
    max_duplicate_share: Share = 0.05
    """`split_duplicates` warns when more holdout rows than this repeat a training row."""
    max_challenger_loss: NonNegativeFloat = 0.05
    """`challenger` keeps the champion when a new model's error is surely higher by this share."""
    max_drift: NonNegativeFloat = 0.25
    """`drift` warns above this population stability index, weighted by importance."""
    max_decay: NonNegativeFloat = 0.15
    """`performance_decay` warns when the error is surely above the holdout's by this share."""
