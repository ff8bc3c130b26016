"""How cost grows with rows and columns, on generated tables.

python -m benchmarks.scale [planning] [rows] [columns]

Each measurement runs in a process of its own, on one core, so that its peak memory is its own.
"""

import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

import numpy as np
import pandas as pd

import ml4_assets as ml4


def table(n_rows: int, n_numbers: int = 10) -> pd.DataFrame:
    """Return numbers, five categoricals of 5 to 50,000 levels, and a binary target."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_numbers))).add_prefix("x")
    score = frame["x0"] * frame["x1"] + frame["x2"]
    for size in (5, 50, 500, 5_000, 50_000):
        codes = (size * rng.random(n_rows) ** 2).astype(int)
        frame[f"c{size}"] = np.array([f"v{code}" for code in range(size)], dtype=object)[codes]
        score += rng.normal(size=size)[codes] / 2
    return frame.assign(y=score + rng.logistic(size=n_rows) > 0)


def _measure(job: str, n_rows: int, n_numbers: int) -> tuple[float, float]:
    for module in ("training.train", "pipeline.fit", "pipeline.work"):
        import_module(f"ml4_assets.{module}")
    warnings.simplefilter("ignore")
    frame, preset = table(n_rows, n_numbers), "large_dataset" if job == "rows" else "default"
    cfg = ml4.Ml4Config.preset(preset, data={"target_column": "y"}, training={"num_cpus": 1})
    labels = frame.pop("y") if job == "planning" else None
    started = time.process_time()
    ml4.RecipePlanner().plan(frame, labels, cfg) if job == "planning" else ml4.fit(frame, cfg)
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


JOBS = {
    "planning": [(200_000, 10), (2_000_000, 10)],
    "rows": [(250_000, 10), (2_500_000, 10)],
    "columns": [(20_000, 1_995)],
}

if __name__ == "__main__":
    print("| Job | Rows | Columns | CPU seconds | Peak GB |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or JOBS:
        for rows, numbers in JOBS[name]:
            with ProcessPoolExecutor(1) as pool:
                spent, peak = pool.submit(_measure, name, rows, numbers).result()
            print(f"| {name} | {rows:,} | {numbers + 5:,} | {spent:.1f} | {peak:.1f} |", flush=True)
