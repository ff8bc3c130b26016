"""What declaring the time column does to the test error, and to the truth of the reported one.

python -m benchmarks.declared_time TASKS... [--only NAME ...]
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, mean

from benchmarks.markdown import print_table
from benchmarks.ours import ours
from benchmarks.tasks import Task

QUICK = {"permutation_importance": False}


def lines(tasks: list[Task]) -> Iterator[list[object]]:
    figures = []
    for task in tasks:
        declared = ours(task, training=QUICK)
        undeclared = ours(task, training=QUICK, split={"time_column": None})
        truths = [found.reported / found.error for found in (declared, undeclared)]
        figures.append([declared.error / undeclared.error, *truths])
        yield [task.name, *(f"{figure:.3f}" for figure in figures[-1])]
    ratios, *truths = zip(*figures, strict=True)
    misreports = (mean(abs(math.log(ratio)) for ratio in column) for column in truths)
    summary = (geometric_mean(ratios), *misreports)
    yield ["Geometric mean; mean absolute log", *(f"{figure:.3f}" for figure in summary)]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run these tasks alone")
    arguments = parser.parse_args(argv)
    tasks = [
        task
        for folder in arguments.tasks
        for task in Task.find(folder)
        if task.time_column and task.name in (arguments.only or [task.name])
    ]
    if not tasks:
        parser.error("no task with a time column matches")
    titles = ["Error, declared to not", "Reported to true, declared", "Not declared"]
    print_table(["Task", *titles], lines(tasks))


if __name__ == "__main__":
    main()
