"""Test error and CPU time on a folder of tasks, for us and for each peer.

python -m benchmarks.accuracy TASKS [--systems ml4 stock ...] [--only NAME ...] [--chart FILE]

Peers' results are kept in benchmarks/cache, so later runs cost only our own time.
"""

import argparse
import json
import math
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean

import yaml
from threadpoolctl import threadpool_limits

from benchmarks.ours import ours
from benchmarks.peers import PEERS, Outcome
from benchmarks.tasks import Task

CACHE = Path(__file__).parent / "cache"
OURS: dict[str, Callable[..., Outcome]] = {
    "ml4": ours,
    "ml4_inferred": partial(ours, declare=False),
    # Our features under the peers' LightGBM: one model, default settings, native categories.
    "ml4_features": partial(
        ours,
        training={
            "models": ["GBM"],
            "hyperparameters": {"GBM": [{"native_categories": True}]},
            "num_refits": 1,
        },
    ),
    "ml4_high_accuracy": partial(ours, preset="high_accuracy", training={"time_limit": 300}),
}

Results = dict[str, dict[Task, Outcome]]


def outcome(system: str, task: Task, reuse: bool, settings: dict) -> Outcome:
    path = CACHE / system / f"{task.name}.json"
    if path.exists() and (reuse or system in PEERS):
        return Outcome(**json.loads(path.read_text()))
    with threadpool_limits(1):
        found = PEERS[system](task) if system in PEERS else OURS[system](task, **settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(asdict(found)))
    return found


def table(results: Results) -> str:
    """Write each error as a ratio to stock's, with CPU seconds. A star marks a time limit."""
    stock = results["stock"]
    ratios = {s: {t: o.error / stock[t].error for t, o in rs.items()} for s, rs in results.items()}
    split = [task for task in stock if task.time_column or task.group_column]

    def cell(system: str, task: Task) -> str:
        found = results[system][task]
        return f"{ratios[system][task]:.3f} ({found.cpu_seconds:.0f} s){'*' * found.cut_short}"

    def misreport(system: str) -> str:
        gaps = [
            abs(math.log(results[system][t].error / results[system][t].reported)) for t in split
        ]
        return f"{mean(gaps):.3f}" if gaps else ""

    summaries: dict[str, Callable[[str], str]] = {
        "Geometric mean of error": lambda s: f"**{geometric_mean(ratios[s].values()):.3f}**",
        "Tasks better than stock": lambda s: str(sum(r < 1 for r in ratios[s].values())),
        "Worst task": lambda s: f"{max(ratios[s].values()):.3f}",
        "Geometric mean of CPU seconds": lambda s: (
            f"{geometric_mean(o.cpu_seconds for o in results[s].values()):.1f}"
        ),
        "Misreport, timed and grouped tasks": misreport,
    }
    rows = [["Task", *results], ["---"] * (len(results) + 1)]
    rows += [[task.name, *(cell(system, task) for system in results)] for task in stock]
    rows += [[title, *map(summary, results)] for title, summary in summaries.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def chart(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    stock, first = results["stock"], next(iter(results.values()))
    tasks = sorted(stock, key=lambda task: first[task].error / stock[task].error, reverse=True)
    figure = Figure(figsize=(8, 1.5 + 0.3 * len(tasks)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(1, color="grey", linewidth=1)
    others = [system for system in results if system != "stock"]
    for system, marker in zip(others, "os^Dvx+*", strict=False):
        ratios = [results[system][task].error / stock[task].error for task in tasks]
        ahead = system == others[0]
        style = {"s": 60, "zorder": 3} if ahead else {"s": 25, "alpha": 0.7}
        axes.scatter(ratios, [task.name for task in tasks], label=system, marker=marker, **style)
    axes.set_xlabel("Test error relative to stock AutoGluon (lower is better)")
    axes.grid(axis="y", alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--systems", nargs="+", choices=[*OURS, *PEERS], default=["ml4", "stock"])
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run these tasks alone")
    parser.add_argument("--skip", nargs="+", metavar="NAME", default=[])
    parser.add_argument("--set", type=yaml.safe_load, default={}, help="config sections, as YAML")
    parser.add_argument("--reuse", action="store_true", help="take our last results too")
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    tasks = [
        task
        for task in Task.find(arguments.tasks)
        if task.name in (arguments.only or [task.name]) and task.name not in arguments.skip
    ]
    if not tasks:
        parser.error(f"no folder under {arguments.tasks} has a task.json that matches")
    results = {
        system: {task: outcome(system, task, arguments.reuse, arguments.set) for task in tasks}
        for system in dict.fromkeys([*arguments.systems, "stock"])
    }
    print(table(results))
    if arguments.chart:
        chart(results, arguments.chart)


if __name__ == "__main__":
    main()
