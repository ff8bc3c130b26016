"""Test error and CPU time on folders of tasks, for us and for each peer.

python -m benchmarks.accuracy FOLDER... [--systems ml4 stock ...] [--only NAME ...] [--chart FILE]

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

import numpy as np
import yaml
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.markdown import print_table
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
    "ml4_high_accuracy": partial(ours, preset="high_accuracy"),
}
TIMED = ("ml4_high_accuracy", "best_quality")

Results = dict[str, dict[Task, Outcome]]


def outcome(
    system: str, task: Task, reuse: bool = False, sections: dict | None = None, seconds: int = 300
) -> Outcome:
    timed = system in TIMED
    path = CACHE / (f"{system}_{seconds}" if timed else system) / f"{task.key}.json"
    if path.exists() and (reuse or system in PEERS):
        return Outcome(**json.loads(path.read_text()))
    limit, sections = {"time_limit": seconds} if timed else {}, dict(sections or {})
    if timed:
        sections["training"] = sections.get("training", {}) | limit
    with threadpool_limits(1):
        found = PEERS[system](task, **limit) if system in PEERS else OURS[system](task, **sections)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(asdict(found)))
    return found


def by_table(values: dict[Task, float]) -> dict[str, float]:
    """Return each table's geometric mean over its splits."""
    names = dict.fromkeys(task.name for task in values)
    return {n: geometric_mean(v for task, v in values.items() if task.name == n) for n in names}


def mean_and_interval(ratios: list[float]) -> str:
    """Write the geometric mean, and its 95% interval were the tables drawn at random."""
    logs = np.log(ratios)
    if not np.ptp(logs):
        return f"{ratios[0]:.3f}"
    low, high = np.exp(stats.t.interval(0.95, len(logs) - 1, logs.mean(), stats.sem(logs)))
    return f"**{np.exp(logs.mean()):.3f}** ({low:.3f} to {high:.3f})"


def error_ratios(results: Results) -> dict[str, dict[str, float]]:
    return {
        system: by_table({t: o.error / results["stock"][t].error for t, o in found.items()})
        for system, found in results.items()
    }


def table(results: Results, held_out: list[str]) -> list[list[str]]:
    """Give each error as a ratio to stock's, with CPU seconds. A star marks a time limit."""
    ratios, tasks = error_ratios(results), list(results["stock"])
    seconds = {s: by_table({t: o.cpu_seconds for t, o in r.items()}) for s, r in results.items()}
    groups: dict[str, dict[str, None]] = {}
    for task in tasks:
        group = "held out" if task.name in held_out else "tuned on"
        for title in (f"{task.folder.parent.name}, {group}", "All"):
            groups.setdefault(title, {})[task.name] = None

    def cell(system: str, name: str) -> str:
        star = any(found.cut_short for task, found in results[system].items() if task.name == name)
        return f"{ratios[system][name]:.3f} ({seconds[system][name]:.0f} s){'*' * star}"

    def misreport(system: str) -> str:
        found = [o for t, o in results[system].items() if t.time_column or t.group_column]
        return f"{mean(abs(math.log(o.error / o.reported)) for o in found):.3f}" if found else ""

    def of_group(names: dict[str, None], system: str) -> str:
        return mean_and_interval([ratios[system][name] for name in names])

    summaries: dict[str, Callable[[str], str]] = {
        **{f"{title} ({len(names)})": partial(of_group, names) for title, names in groups.items()},
        "Tables better than stock": lambda s: str(sum(r < 1 for r in ratios[s].values())),
        "Worst table": lambda s: f"{max(ratios[s].values()):.3f}",
        "CPU seconds": lambda s: f"{geometric_mean(seconds[s].values()):.1f}",
        "Misreport, timed and grouped tasks": misreport,
    }
    rows = [[name, *(cell(system, name) for system in results)] for name in groups["All"]]
    return rows + [[title, *map(summary, results)] for title, summary in summaries.items()]


def chart(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    ratios = error_ratios(results)
    first = next(iter(ratios.values()))
    tasks = sorted(first, key=first.get, reverse=True)
    figure = Figure(figsize=(8, 1.5 + 0.22 * len(tasks)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(1, color="grey", linewidth=1)
    others = [system for system in results if system != "stock"]
    for system, marker in zip(others, "os^Dvx+*", strict=False):
        ahead = system == others[0]
        style = {"s": 60, "zorder": 3} if ahead else {"s": 25, "alpha": 0.7}
        axes.scatter(
            [ratios[system][t] for t in tasks], tasks, label=system, marker=marker, **style
        )
    axes.set_xlabel("Test error relative to stock AutoGluon (lower is better)")
    axes.grid(axis="y", alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=90)


def task_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run these tasks alone")
    parser.add_argument("--skip", nargs="+", metavar="NAME", default=[])
    parser.add_argument("--splits", type=int, default=3, help="of each small table")
    return parser


def chosen_tasks(arguments: argparse.Namespace) -> list[Task]:
    tasks = [
        split
        for folder in arguments.folders
        for task in Task.find(folder)
        if task.name in (arguments.only or [task.name]) and task.name not in arguments.skip
        for split in task.splits(arguments.splits)
    ]
    if not tasks:
        raise SystemExit("No task.json in those folders matches.")
    return tasks


def main(argv: list[str] | None = None) -> None:
    parser = task_parser(__doc__)
    parser.add_argument("--systems", nargs="+", choices=[*OURS, *PEERS], default=["ml4", "stock"])
    parser.add_argument("--held-out", nargs="+", metavar="NAME", default=[], help="averaged apart")
    parser.add_argument("--set", type=yaml.safe_load, default={}, help="config sections, as YAML")
    parser.add_argument("--seconds", type=int, default=300, help=f"the limit of {TIMED}")
    parser.add_argument("--reuse", action="store_true", help="take our last results too")
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args(argv)
    tasks, settings = chosen_tasks(arguments), (arguments.reuse, arguments.set, arguments.seconds)
    results = {
        system: {task: outcome(system, task, *settings) for task in tasks}
        for system in dict.fromkeys([*arguments.systems, "stock"])
    }
    print_table(["Table", *results], table(results, arguments.held_out))
    if arguments.chart:
        chart(results, arguments.chart)


if __name__ == "__main__":
    main()
