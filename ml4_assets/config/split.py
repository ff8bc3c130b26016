"""What must never be on both sides of a split."""

from datetime import timedelta

from pydantic import Field, NonNegativeInt

from ml4_assets.config.section import Duration, Section


class SplitConfig(Section):
    """The isolation rule, which the holdout, the bag, the inner folds and every probe follow."""

    group_column: str | None = None
    """Rows that share a value stay on one side of every split. Never a feature."""
    time_column: str | None = None
    """Training rows are strictly earlier than the rows that judge them."""
    holdout_fraction: float = Field(default=0.2, gt=0, le=0.5)
    """The share of rows kept back for the reported score."""
    holdout_column: str | None = None
    """Marks your own holdout rows, with true, 1 or `test`. Never a feature."""
    fold_column: str | None = None
    """Names each row's fold, for your own folds. The holdout is whole folds. Never a feature."""
    label_delay: Duration = timedelta(0)
    """How long after a row's time its label is final. Every forward cut leaves this gap."""
    seed: NonNegativeInt = 0
    """Draws the holdout. Nothing outside this section and the data moves it."""
