"""Make small tasks whose test rows differ from their training rows as the future does.

python -m benchmarks.shifted TASKS OUT [--seed N]

Each time-ordered task under TASKS gives two, and two more are generated.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tasks import Task

TRAIN_ROWS, TEST_ROWS = 3_000, 5_000
HISTORY = pd.Timedelta(days=300)

Parts = tuple[pd.DataFrame, pd.DataFrame]


def short(frame: pd.DataFrame, times: pd.Series) -> Parts:
    """Cut three fifths of the way through. Keep under a year before, unless rows would be few."""
    cut, end = times.quantile([0.6, 0.85])
    before = times[times < cut]
    start = min(cut - HISTORY, before.nlargest(TRAIN_ROWS).min())
    return frame[times.between(start, cut, "left")], frame[times.between(cut, end)]


def growing(task: Task, frame: pd.DataFrame, times: pd.Series, rng: np.random.Generator) -> Parts:
    """Have the rows a day quadruple, and the target, or its rarest class's odds, double."""
    progress, labels = (times - times.min()) / (times.max() - times.min()), frame[task.target]
    kept = 4.0 ** (progress - 1)
    if task.problem == "regression":
        frame = frame.assign(**{task.target: labels * 2**progress})
    else:
        kept *= np.where(labels == labels.value_counts().idxmin(), 2 ** (progress - 1), 1)
    kept = rng.random(len(frame)) < kept
    return frame[kept & (progress < 0.8)], frame[kept & (progress >= 0.8)]


def seasonal(rng: np.random.Generator, *, telling: bool) -> Parts:
    """Ten months of a price that peaks each August, and then the next high season.

    `last_year` is a noisy copy of the season. The long-tailed categories matter if ``telling``.
    """
    days = rng.integers(400, size=9_000)
    season = 100 + 120 * np.exp(-((((days + 187) % 365 - 182) / 45) ** 2))
    agent, country = (rng.zipf(power, len(days)) % 300 for power in (1.3, 1.6))
    effects = rng.normal(0, 15, (2, 300)) * telling
    guests = rng.integers(1, 5, len(days))
    frame = pd.DataFrame(
        {
            "day": pd.Timestamp("2023-08-10") + pd.to_timedelta(days, unit="D"),
            "last_year": season + rng.normal(0, 25, len(days)),
            "agent": [f"a{code}" for code in agent],
            "country": [f"c{code}" for code in country],
            "guests": guests,
            "price": season * (0.8 + 0.1 * guests)
            + effects[0, agent]
            + effects[1, country]
            + rng.normal(0, 20, len(days)),
        }
    )
    return frame[days < 305], frame[days >= 305]


def shifted(root: Path, rng: np.random.Generator) -> Iterator[tuple[str, dict, Parts]]:
    """Yield each task's name, the content of its `task.json`, and its rows."""
    for task in Task.find(root):
        if name := task.time_column:
            roles = json.loads((task.folder / "task.json").read_text())
            frame = pd.concat([task.read("train"), task.read("test")], ignore_index=True)
            times = pd.to_datetime(frame[name], format=task.date_formats.get(name), utc=True)
            yield f"{task.name}_short", roles, short(frame, times)
            yield f"{task.name}_growing", roles, growing(task, frame, times, rng)
    roles = {"target": "price", "problem": "regression", "time_column": "day", "dates": ["day"]}
    roles["categorical"] = ["agent", "country"]
    yield "seasonal_idle_categories", roles, seasonal(rng, telling=False)
    yield "seasonal_telling_categories", roles, seasonal(rng, telling=True)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args(argv)
    rng = np.random.default_rng(arguments.seed)
    for name, roles, parts in shifted(arguments.tasks, rng):
        (folder := arguments.out / name).mkdir(parents=True, exist_ok=True)
        (folder / "task.json").write_text(json.dumps(roles))
        for part, rows, most in zip(("train", "test"), parts, (TRAIN_ROWS, TEST_ROWS), strict=True):
            sample = rows.sample(min(most, len(rows)), random_state=rng).sort_index()
            sample.to_parquet(folder / f"{part}.parquet", index=False)


if __name__ == "__main__":
    main()
