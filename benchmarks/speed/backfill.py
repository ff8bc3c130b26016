"""A year of flights, a file a month, backfilled by one single-threaded run at a time and by two."""

import shutil
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.markdown import figure
from benchmarks.speed.counted import LOG, WATCHED
from benchmarks.speed.figures import Figure
from benchmarks.speed.processes import FLIGHT_FLAGS, cost, train
from benchmarks.speed.trial import Trial
from benchmarks.tables import flights


def backfill(home: Path, jobs: int) -> tuple[float, float, Counter[str]]:
    """Return the wall and CPU seconds from an empty store, and the rows read and cleaned."""
    shutil.rmtree(home / "store")
    (home / LOG).write_text("")
    found = cost(home, "-m", "benchmarks.speed.counted", "backfill", "flights", "--jobs", jobs)
    counts = Counter[str]()
    for verb, n_rows in map(str.split, (home / LOG).read_text().splitlines()):
        counts[verb] += int(n_rows)
    return found.wall, found.cpu, counts


def measure(trial: Trial) -> Iterator[Figure]:
    table = flights(trial.sized(24_000, smallest=4_000))
    months = table.groupby(table["time_hour"].dt.strftime("%Y-%m"))
    with TemporaryDirectory() as folder:
        home, source = Path(folder), Path(folder, "flights")
        source.mkdir()
        for month, rows in months:
            rows.to_csv(source / f"{month}.csv", index=False)
        train(home, source, *FLIGHT_FLAGS, "--partition", "monthly")  # writes the experiment
        runs = trial.least(partial(backfill, home, 1), partial(backfill, home, 2))
    for verb in WATCHED:
        times = {f"{counts[verb] / len(table):g}" for *_, counts in runs}
        yield Figure.exactly(f"Times that a backfill {verb} a row", " or ".join(sorted(times)), "1")
    one, two = (f"{figure(wall)} s ({figure(cpu)} s of CPU)" for wall, cpu, _ in runs)
    name = f"Backfill of {len(months)} months, two runs at a time, wall time"
    yield Figure.speed_up(name, two, f"one at a time: {one}", runs[0][0] / runs[1][0], 1.6)
