"""What the bag settled. Every later fit of the same recipe reuses it."""

from dataclasses import dataclass

from ml4_assets.archive import stored
from ml4_assets.model.decision import Decision
from ml4_assets.steps.base import Degradation


@stored("standing")
@dataclass(frozen=True)
class LeaderboardRow:
    """How one member did in the bag."""

    name: str
    weight: float
    score: float
    """Out of fold, and optimistic: these rows also chose its rounds and the recipe."""
    rounds: int | None
    seconds: float


@stored("settings")
@dataclass(frozen=True)
class Settings:
    standings: tuple[LeaderboardRow, ...]
    score: float
    decision: Decision
    n_rows: int
    """The number of rows that the standings' rounds suit."""
    n_folds: int
    degradations: tuple[Degradation, ...]
    cut_short: tuple[str, ...]
    """What the time limit cost."""
    n_refits: int | None = None
    """Set where the time limit allows fewer than `training.num_refits`."""

    @staticmethod
    def scale_rounds(rounds: int, from_rows: int, to_rows: int) -> int:
        """More rows bear more trees."""
        return max(1, round(rounds * float((to_rows / from_rows) ** 0.6)))
