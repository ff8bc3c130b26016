"""Every speed target, with each peer measured in the same run, as one Markdown table.

Times are CPU time on one thread, but for the backfill's, which needs two idle cores.
"""

import argparse
import os
import warnings
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.markdown import print_table
from benchmarks.speed.figures import Figure
from benchmarks.speed.trial import Trial

SECTIONS = (
    *("scoring", "serving", "streaming", "encoding"),
    *("size", "commands", "features", "backfill"),
)


def figures(trial: Trial, sections: list[str]) -> Iterator[Figure]:
    for section in sections:
        yield from import_module(f"benchmarks.speed.{section}").measure(trial)


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="*", help="folders of tasks, for scoring")
    parser.add_argument("--models", type=Path, help="a folder that keeps our model of each task")
    parser.add_argument("--preset", default="default", help="of those models")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--skip", nargs="+", metavar="TASK", default=[])
    parser.add_argument("--scale", type=float, default=1, metavar="FRACTION", help="of each size")
    arguments = parser.parse_args(words)
    if arguments.scale <= 0:
        parser.error("--scale must be above 0")
    scratch = TemporaryDirectory()
    trial = Trial(arguments.scale, arguments.models or Path(scratch.name), arguments.preset)
    if {"scoring", "serving"} & set(arguments.only):
        from benchmarks.tasks import Task

        found = [task for folder in arguments.tasks for task in Task.find(folder)]
        trial.tasks = [task for task in found if task.name not in arguments.skip]
        if not trial.tasks:
            parser.error("scoring and serving need TASKS: folders that each have a task.json")
    if trial.scale != 1:
        print(f"Sizes are {trial.scale:g} of those that the targets are set for.\n")
    try:
        with scratch, warnings.catch_warnings(action="ignore"):
            titles = ("Measured", "Ours", "Against", "Ratio", "Target", "Met")
            print_table(titles, figures(trial, arguments.only))
    finally:
        for table in trial.appendices:
            print()
            print_table(*table)


if __name__ == "__main__":
    # Before any numeric library loads, and for every process that we start.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    main()
