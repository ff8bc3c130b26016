"""What the sections of one run share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from benchmarks.timing import T, least

if TYPE_CHECKING:
    import pandas as pd

    from benchmarks.tasks import Task
    from ml4_assets import Model


@dataclass
class Trial:
    scale: float
    tasks: list["Task"] = field(default_factory=list)
    appendices: list[tuple[Sequence[str], list[list[object]]]] = field(default_factory=list)
    """The titles and rows of tables to print after the main one."""

    _models: dict[tuple[str, str], "Model"] = field(default_factory=dict)

    def share(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        return frame.sample(min(self.sized(len(frame)), len(frame)), random_state=0).sort_index()

    def model(self, task: "Task", preset: str = "default") -> "Model":
        """Fit once, for every section."""
        import ml4_assets as ml4
        from benchmarks.ours import config

        if (task.name, preset) not in self._models:
            cfg = config(task, preset).updated(training={"num_cpus": 1})
            self._models[task.name, preset] = ml4.fit(self.share(task.read("train")), cfg)
        return self._models[task.name, preset]

    def sized(self, full: int, smallest: int = 500) -> int:
        return max(round(full * self.scale), smallest)

    def least(self, *trials: Callable[[], T], patience: float = 30) -> list[T]:
        return least(*trials, patience=patience * self.scale)
