import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from ml4_assets.cli import driver
from tests.cli.homes import FEBRUARY, MARCH, orders

COMMAND = """
import sys
from ml4_assets.cli import main
main(sys.argv[1:], standalone_mode=False)
print("dagster" in sys.modules)
"""


@pytest.fixture
def submitted(monkeypatch):
    """List each task that goes to a worker, with its threads. One thread stands for the pool."""
    tasks = []

    class Pool(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            if function is driver.run_task:
                tasks.append((str(arguments[1]), arguments[2]))
            return super().submit(function, *arguments)

    @contextmanager
    def workers(*_):
        with Pool(1) as pool:
            yield pool

    monkeypatch.setattr(driver, "workers", workers)
    return tasks


def test_workers_ingest_too_and_train_the_largest_window_first(monthly, submitted, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    for month in (2, 3):
        monthly.save(month, orders(month, seed=1))
    monthly.ml4("backfill", "orders", "--jobs", 2)
    order = [f"ingest {FEBRUARY}", f"ingest {MARCH}", f"train {MARCH}", f"train {FEBRUARY}"]
    assert submitted[:4] == [(task, 2) for task in order]


def test_one_new_month_starts_no_worker(monthly, submitted):
    monthly.save(4, orders(4))
    assert "train 2024-04-01: done" in monthly.ml4("backfill", "orders", "--jobs", 2).stderr
    assert submitted == []


def test_a_command_leaves_dagster_to_its_workers_and_still_hears_of_failures(monthly, webhook):
    monthly.save(2, orders(2, seed=1))
    monthly.save(3, orders(3).drop(columns="price"))
    arguments = ["backfill", "orders", "--jobs", "2", "--home", monthly.path]
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, *arguments], capture_output=True, text=True, check=True
    )
    assert f"raw_frame at {MARCH} was not published" in done.stderr
    assert done.stdout.split()[-1] == "False"
    assert any("schema_contract failed" in alert["title"] for alert in webhook.alerts)
