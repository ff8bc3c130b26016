"""How often scoring warns of unchanged rows, and how often it notices a change.

    python -m benchmarks.changed_inputs TASKS...

No model is trained: the rule needs only the training rows' profiles.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown import print_table
from benchmarks.tasks import Task
from ml4_assets.columns.frames import frame_columns
from ml4_assets.config import Ml4Config
from ml4_assets.model.intake import Intake
from ml4_assets.model.profile import profiles_of
from ml4_assets.planning.families.clean import cleaner
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.roles import resolve
from ml4_assets.steps.chain import Chain

BATCHES = {1: 100, 5: 30, 40: 30, 200: 15, 1000: 5}
"""The rows in a batch, and how many stretches of that many test rows are scored unchanged."""
_COLUMNS = 6


def trials(task: Task) -> Iterator[tuple[str, int, bool]]:
    """Yield what was done to a batch, its size, and whether there was a warning."""
    train, test = task.read("train"), task.read("test")
    split = {"time_column": task.time_column, "group_column": task.group_column}
    cfg = resolve(train, Ml4Config(data={"target_column": task.target}, split=split))
    data, names = labelled(train, cfg), cfg.input_columns()
    profiles = profiles_of(data.columns, data.isolation, cfg)
    intake = Intake(Chain((cleaner(cfg, names),)), profiles, cfg)

    def named(rows: pd.DataFrame) -> list[str]:
        return [change.column for change in intake.examine(frame_columns(rows, names))[1]]

    for size, count in BATCHES.items():
        if size <= len(test):
            for start in np.unique(np.linspace(0, len(test) - size, count, dtype=int)):
                yield "Unchanged", size, bool(named(test[start : start + size]))
            for what, name, cells in changes(test[:size], cfg):
                yield what, size, name in named(test[:size].assign(**{name: cells}))


def changes(rows: pd.DataFrame, cfg: Ml4Config) -> Iterator[tuple[str, str, object]]:
    for name, cells in list(rows[cfg.data.num_features].select_dtypes("number").items())[:_COLUMNS]:
        if cells.fillna(0).any():
            for factor in (100, 0.01, 2.2):
                yield f"A number times {factor}", name, cells.astype(float) * factor
            yield "A number blank", name, np.nan
    for name in cfg.data.cat_features[:_COLUMNS]:
        yield "A category's levels all new", name, "new " + rows[name].astype(str)


def main(roots: list[str]) -> None:
    found = defaultdict[str, dict[int, list[bool]]](lambda: {size: [] for size in BATCHES})
    for task in (task for root in roots for task in Task.find(Path(root))):
        for what, size, warned in trials(task):
            found[what][size].append(warned)
    print_table(
        ["Rows in the batch", *map(str, BATCHES)],
        (
            [what, *(f"{sum(warned):,} of {len(warned):,}" for warned in by_size.values())]
            for what, by_size in found.items()
        ),
    )


if __name__ == "__main__":
    main(sys.argv[1:])
