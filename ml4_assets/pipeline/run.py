"""What the stages share."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ml4_assets.config import Ml4Config

if TYPE_CHECKING:
    import pandas as pd

    from ml4_assets.planning.dataset import Dataset


@dataclass
class Run:
    cfg: Ml4Config
    """With every column's role filled in."""
    frame: "pd.DataFrame"
    """Every cleaned row so far."""
    as_of: datetime | None = None
    """The moment at which labels must be final. By default, now."""
    results: dict[str, Any] = field(default_factory=dict)
    """The values of earlier stages, by name."""

    @cached_property
    def data(self) -> "Dataset":
        from ml4_assets.planning.labelled import labelled

        return labelled(self.frame, self.cfg, self.as_of)

    @cached_property
    def train(self) -> "Dataset":
        """The labelled rows outside the holdout: all that planning and tuning may read."""
        return self.data.take(self.results["holdout_split"].fold.train)
