"""Seconds to read a month of a table, against pandas: ``python -m benchmarks.databases [ROWS]``.

SQLite and DuckDB are always measured, and PostgreSQL if ML4_BENCHMARK_URL names a database in which
the table `ml4_benchmark` may be made and dropped. Times are this process's CPU alone.
"""

import os
import sys
import tempfile
import warnings
from contextlib import closing
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from benchmarks.markdown import print_table
from benchmarks.timing import least, seconds
from ml4_assets.config import Ml4Config
from ml4_assets.sources.databases.address import Address
from ml4_assets.sources.databases.database import Database
from ml4_assets.sources.databases.writing import write_rows
from ml4_assets.sources.reader import read
from ml4_assets.sources.source import Cut

TABLE, VARIABLE = "ml4_benchmark", "ML4_BENCHMARK_URL"
JANUARY = f"SELECT * FROM {TABLE} WHERE day >= '2024-01-01' AND day < '2024-02-01'"
CONFIG = Ml4Config(data={"cat_features": ["shop", "item"], "date_columns": ["day"]})


def orders(n_rows: int) -> pa.Table:
    """Two months of rows: an id, a time, five numbers and two categories."""
    rng = np.random.default_rng(0)
    since = np.sort(rng.integers(0, 60 * 86_400, n_rows)).astype("timedelta64[s]")
    return pa.table(
        {
            "id": np.arange(n_rows),
            "day": np.datetime64("2024-01-01", "us") + since,
            "quantity": rng.integers(0, 99, n_rows),
            **{f"x{at}": rng.normal(size=n_rows) for at in range(4)},
            "shop": rng.choice([f"shop {at}" for at in range(20)], n_rows),
            "item": rng.choice([f"item {at}" for at in range(2000)], n_rows),
        }
    )


def month(day: date) -> tuple[date, date]:
    return day.replace(day=1), day.replace(day=1, month=day.month + 1)


def with_pandas(url: str) -> pd.DataFrame:
    if url.startswith("duckdb"):
        connection = duckdb.connect(url.removeprefix("duckdb:///"), read_only=True)
    else:
        connection = sa.create_engine(url, poolclass=sa.NullPool).connect()
    with closing(connection), warnings.catch_warnings(action="ignore"):
        return pd.read_sql(JANUARY, connection, parse_dates=["day"])


def compare(url: str, rows: pa.Table) -> tuple:
    os.environ[VARIABLE], address = url, Address(VARIABLE)
    write_rows(address, TABLE, rows.to_reader(50_000), {})
    table = Database(address, TABLE)
    january = table.parts(Cut("day", month), apart=True)[0]
    frame, expected = read(january, CONFIG).frame(), with_pandas(url)
    pair = (rows.sort_values("id", ignore_index=True) for rows in (frame, expected))
    pd.testing.assert_frame_equal(*pair, check_dtype=False)
    ours, theirs, tick = least(
        lambda: seconds(lambda: read(january, CONFIG).frame()),
        lambda: seconds(with_pandas, url),
        lambda: seconds(table.stamp),
        patience=5,
    )
    with address.connected(writing=True) as engine:
        engine.execute(f"DROP TABLE {TABLE}")
        engine.commit()
    return url.split(":")[0], len(frame), ours, theirs, theirs / ours, 1000 * tick


def main(n_rows: str = "400000") -> None:
    rows, server = orders(int(n_rows)), os.environ.get(VARIABLE)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.db").touch()
        duckdb.connect(Path(folder, "a.duckdb")).close()
        urls = [f"sqlite:///{folder}/a.db", f"duckdb:///{folder}/a.duckdb", *filter(None, [server])]
        print_table(
            ("Database", "Rows read", "ml4 s", "read_sql s", "Speed-up", "Daemon's poll, ms"),
            (compare(url, rows) for url in urls),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
