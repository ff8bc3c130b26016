"""CPU seconds to read CSV, against pandas: ``python -m benchmarks.reading [MEGABYTES [FILE]]``.

Each reader runs in a process of its own, so that its peak memory is its own too.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.markdown import print_table
from benchmarks.tables import write_repeated
from benchmarks.timing import in_own_process, peak_gigabytes, timed
from ml4_assets.sources.reader import read_table

ROWS = 200_000


def flights(rng: np.random.Generator) -> pd.DataFrame:
    """Columns like those of a flight log: small integers with gaps, codes and a timestamp."""

    def codes(n_levels: int, pattern: str) -> np.ndarray:
        return rng.choice([pattern.format(level) for level in range(n_levels)], ROWS)

    def minutes(high: int, missing: float = 0) -> pd.Series:
        values = pd.Series(rng.integers(-20, high, ROWS), dtype="Int64")
        return values.mask(rng.random(ROWS) < missing)

    when = pd.Timestamp("2013-01-01") + pd.to_timedelta(rng.integers(0, 8760, ROWS), "h")
    return pd.DataFrame(
        {
            **{part: getattr(when, part) for part in ("year", "month", "day", "hour")},
            **{name: minutes(2400, 0.03) for name in ("dep_time", "arr_time", "air_time")},
            **{name: minutes(300, 0.03) for name in ("dep_delay", "arr_delay")},
            **{name: minutes(2400) for name in ("sched_dep", "sched_arr", "distance")},
            "carrier": codes(16, "C{:x}"),
            "flight": codes(3800, "{:04}"),
            "tailnum": codes(4000, "N{:03}AA"),
            "origin": codes(3, "AP{}"),
            "dest": codes(105, "D{:02}"),
            "time_hour": when.strftime("%Y-%m-%dT%H:%M:%SZ"),
        }
    )


def zoneless_flights(rng: np.random.Generator) -> pd.DataFrame:
    """The same with no time zone, which is pandas at its fastest."""
    frame = flights(rng)
    return frame.assign(time_hour=frame["time_hour"].str.replace("T", " ").str.rstrip("Z"))


def floats(rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(ROWS // 4, 20))).add_prefix("x")


def pandas_flights(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"flight": str}, parse_dates=["time_hour"])


PEERS = {flights: pandas_flights, zoneless_flights: pandas_flights, floats: pd.read_csv}


def measure(read: Callable[[Path], pd.DataFrame], path: Path) -> tuple[float, float, str]:
    spent, frame = timed(read, path)
    return spent, peak_gigabytes(), f"{len(frame)} {''.join(kind.kind for kind in frame.dtypes)}"


def compare(make: Callable[[np.random.Generator], pd.DataFrame], megabytes: int) -> tuple:
    frame = make(np.random.default_rng(0))
    bytes_a_row = len(frame[:1000].to_csv(index=False, header=False, na_rep="NA")) / 1000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        write_repeated(frame, path, round(megabytes * 1e6 / bytes_a_row))
        ours, theirs = (in_own_process(measure, read, path) for read in (read_table, PEERS[make]))
    assert ours[2] == theirs[2], "the readers disagree on rows or types"
    return make.__name__, megabytes, ours[0], theirs[0], theirs[0] / ours[0], ours[1], theirs[1]


def main(megabytes: str = "200", only: str | None = None) -> None:
    print_table(
        ("File", "MB", "ml4 s", "pandas s", "Speed-up", "ml4 GB", "pandas GB"),
        (compare(make, int(megabytes)) for make in PEERS if only in (None, make.__name__)),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
