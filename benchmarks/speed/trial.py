"""What the sections of one run share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from benchmarks.timing import T, least

if TYPE_CHECKING:
    from benchmarks.tasks import Task


@dataclass
class Trial:
    scale: float
    tasks: list["Task"] = field(default_factory=list)
    appendices: list[tuple[Sequence[str], list[list[object]]]] = field(default_factory=list)
    """The titles and rows of tables to print after the main one."""

    def sized(self, full: int, smallest: int = 500) -> int:
        return max(round(full * self.scale), smallest)

    def least(self, *trials: Callable[[], T], patience: float = 30) -> list[T]:
        return least(*trials, patience=patience * self.scale)
