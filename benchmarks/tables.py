"""Tables to time things on: generated ones of any size, and the demo's flights."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

LEVELS = (5, 50, 500, 5_000, 50_000)
TARGET = "y"


def skewed_codes(n_levels: int, n_rows: int, rng: np.random.Generator, skew: int) -> np.ndarray:
    """Draw levels of which a few are common and most are rare."""
    return (n_levels * rng.random(n_rows) ** skew).astype(np.int32)


def generated(n_rows: int, n_columns: int = 15) -> pd.DataFrame:
    """Return numbers, a column of strings for each of ``LEVELS``, and a binary target."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_columns - len(LEVELS)))).add_prefix("x")
    score = frame["x0"] * frame["x1"] + frame["x2"]
    for size in LEVELS:
        codes = skewed_codes(size, n_rows, rng, skew=2)
        frame[f"c{size}"] = np.array([f"v{code}" for code in range(size)], dtype=object)[codes]
        score += rng.normal(size=size)[codes] / 2
    return frame.assign(**{TARGET: score + rng.logistic(size=n_rows) > 0})


def flights(n_rows: int | None = None) -> pd.DataFrame:
    """Return the first flights of the year, which has 2,000 a month."""
    return pd.read_parquet(files("ml4_assets.cli") / "demo_data/flights.parquet")[:n_rows]


def write_repeated(frame: pd.DataFrame, path: Path, n_rows: int) -> None:
    """Write a CSV file of ``n_rows``, by repeating a frame's."""
    whole, rest = divmod(n_rows, len(frame))
    rows = frame.to_csv(index=False, header=False, na_rep="NA")
    with path.open("w") as file:
        file.write(frame[:rest].to_csv(index=False, na_rep="NA"))
        file.writelines([rows] * whole)
