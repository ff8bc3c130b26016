"""What the sections of one run share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.timing import T, least

if TYPE_CHECKING:
    import pandas as pd

    from benchmarks.tasks import Task


@dataclass
class Trial:
    scale: float
    models: Path
    """Holds each task's model, which is fitted if it is not there."""
    preset: str = "default"
    tasks: list["Task"] = field(default_factory=list)
    appendices: list[tuple[Sequence[str], list[list[object]]]] = field(default_factory=list)
    """The titles and rows of tables to print after the main one."""

    def share(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        return frame.sample(min(self.sized(len(frame)), len(frame)), random_state=0).sort_index()

    def model_file(self, task: "Task") -> Path:
        import ml4_assets as ml4
        from benchmarks.ours import config

        if not (path := self.models / f"{task.name}.ml4").exists():
            cfg = config(task, self.preset).updated(training={"num_cpus": 1})
            ml4.fit(self.share(task.read("train")), cfg).save(path)
        return path

    def sized(self, full: int, smallest: int = 500) -> int:
        return max(round(full * self.scale), smallest)

    def least(self, *trials: Callable[[], T], patience: float = 30) -> list[T]:
        return least(*trials, patience=patience * self.scale)
