"""How cost grows with rows and columns, on generated tables."""

import warnings
from collections.abc import Iterator
from functools import partial

import ml4_assets as ml4
from benchmarks.speed.figures import Figure
from benchmarks.speed.trial import Trial
from benchmarks.tables import TARGET, generated
from benchmarks.timing import in_own_process, peak_gigabytes, seconds

WARM_UP_ROWS = 300


def config(preset: str) -> ml4.Ml4Config:
    return ml4.Ml4Config.preset(preset, data={"target_column": TARGET}, training={"num_cpus": 1})


def planning(n_rows: int) -> float:
    frame = generated(n_rows)
    return seconds(ml4.RecipePlanner().plan, frame, frame.pop(TARGET), config("default"))


def fitting(preset: str, n_rows: int, n_columns: int = 15) -> tuple[float, float]:
    """Return the seconds, and the peak of memory, which includes the table."""
    with warnings.catch_warnings(action="ignore"):
        ml4.fit(generated(WARM_UP_ROWS), config(preset))  # imports would flatter the growth
        return seconds(ml4.fit, generated(n_rows, n_columns), config(preset)), peak_gigabytes()


def measure(trial: Trial) -> Iterator[Figure]:
    planning(WARM_UP_ROWS)
    many, few = map(trial.sized, (2_000_000, 200_000))
    spent = trial.least(partial(planning, many), partial(planning, few))
    yield Figure.cost(f"Planning, {many:,} rows", *spent, f"{few:,} rows", 2)

    many, few = map(trial.sized, (2_500_000, 250_000))
    fit = partial(in_own_process, fitting, "large_dataset")
    (large, peak), [(small, _)] = fit(many), trial.least(partial(fit, few))
    name = f"`ml4.fit`, `large_dataset`, {many:,} rows by 15 columns"
    yield Figure.cost(name, large, small, f"{few:,} rows", 12)
    yield Figure.limit("Its peak memory", peak, 6, "GB")

    n_rows, n_columns = trial.sized(20_000), trial.sized(2_000, smallest=15)
    wide, _ = in_own_process(fitting, "default", n_rows, n_columns)
    yield Figure.limit(f"`ml4.fit`, {n_rows:,} rows by {n_columns:,} columns", wide, 600, "s")
