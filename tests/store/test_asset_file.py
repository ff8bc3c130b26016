import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import duckdb
import numpy as np
import pandas as pd
import pytest

from ml4_assets.errors import CheckFailedError, FormatError
from ml4_assets.store.artifact import Artifact, BrokenChainError
from ml4_assets.store.asset_file import AssetFile
from ml4_assets.store.catalogue import FILE, open_views
from ml4_assets.store.disk import WriteError
from ml4_assets.store.manifest import Finding

PASS = Finding(name="replay", passed=True, blocking=True, message="Fine.")
FAIL = Finding(name="replay", passed=False, blocking=True, message="It differs.", columns=["a"])


def publish(file, value, size=1):
    rows, files = pd.DataFrame({"a": np.full(size, value)}), {"model": str(value).encode()}
    file.publish(
        Artifact.of(rows, files, place=file.place, inputs={"a": str(value)}, findings=[PASS])
    )


@pytest.fixture
def file(tmp_path):
    file = AssetFile(tmp_path / "it's [a] home", "sales", "predictor", "2024-01-01")
    publish(file, 1)
    return file


def test_a_failed_verdict_bars_the_older_asset_until_one_passes(file):
    file.refuse({"a": "2"}, [FAIL])
    with pytest.raises(CheckFailedError, match="It differs"):
        file.load()
    assert open_views(file.home).sql("SELECT passed FROM sales.checks").fetchall() == [(False,)]
    publish(file, 3)
    assert file.load().files == {"model": b"3"}


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ("UPDATE rows SET a = 9", "rows that do not match"),
        ("UPDATE files SET content = 'x', sha256 = sha256('x')", "does not match its SHA-256"),
        ("UPDATE manifest SET build_key = 'x'", "names other inputs"),
        ("UPDATE manifest SET document = replace(document, 'Fine', 'Good')", "or edited"),
        ("DROP TABLE files", "cannot be read"),
    ],
)
def test_an_edited_file_is_not_loaded(file, edit, fault):
    with duckdb.connect(file.path) as connection:
        connection.execute(edit)
    with pytest.raises(BrokenChainError, match=fault):
        file.load()


def test_a_file_put_back_from_an_earlier_run_is_not_loaded(file):
    earlier = file.path.read_bytes()
    publish(file, 2)
    file.path.write_bytes(earlier)
    with pytest.raises(BrokenChainError, match="from an earlier run"):
        file.load()


@pytest.mark.parametrize("size", [0, 5000, 20_000])
def test_a_truncated_file_says_how_to_rebuild_it(file, size):
    os.truncate(file.path, size)
    with pytest.raises(BrokenChainError, match="Run again"):
        file.load()


def test_another_format_version_is_refused_as_such(file):
    with duckdb.connect(file.path) as connection:
        connection.execute("UPDATE manifest SET format_version = 99")
    with pytest.raises(FormatError, match="format version 99"):
        file.load()


def test_a_disk_that_fills_up_leaves_the_last_asset(file):
    rows = pd.DataFrame({"a": np.random.default_rng(0).random(100_000)})
    artifact = Artifact.of(rows, {}, place=file.place, inputs={}, findings=[PASS])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
    try:
        with pytest.raises(WriteError, match="Free some space"):
            file.publish(artifact)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert file.load().files == {"model": b"1"}
    assert list(file.path.parent.iterdir()) == [file.path]


def test_a_notebook_on_the_catalogue_blocks_nothing_and_sees_new_partitions(file):
    with duckdb.connect(file.home / FILE) as notebook:
        publish(AssetFile(file.home, "sales", "predictor", "2024-02-01"), 2)
        publish(AssetFile(file.home, "sales", "recipe"), 2)
        rows = notebook.sql("SELECT partition_key, a FROM sales.predictor ORDER BY 1").fetchall()
    assert rows == [("2024-01-01", 1), ("2024-02-01", 2)]


@pytest.mark.parametrize("inside", [False, True])
def test_a_copied_home_reads_its_own_store(file, tmp_path, monkeypatch, inside):
    copy = shutil.copytree(file.home, tmp_path / "copy [1]")
    publish(file, 2)
    monkeypatch.chdir(copy if inside else tmp_path)
    with duckdb.connect(FILE if inside else copy / FILE, read_only=True) as notebook:
        assert notebook.sql("SELECT a FROM sales.predictor").fetchall() == [(1,)]
    assert AssetFile(copy, "sales", "predictor", "2024-01-01").load().files == {"model": b"1"}


def publish_until_killed(home):
    """Fork a publisher for each line of input, to spare fifty interpreters their start-up."""
    file = AssetFile(home, "sales", "predictor", "2024-01-01")
    for line in sys.stdin:
        if child := os.fork():
            os.waitpid(child, 0)
            print("dead", flush=True)
            continue
        print(os.getpid(), flush=True)
        for value in range(int(line), int(line) + 1000):
            publish(file, value)
            print(value, flush=True)


def test_fifty_kills_at_random_moments_lose_nothing_that_was_published(file):
    script = (
        "import pathlib, sys; from tests.store.test_asset_file import publish_until_killed; "
        "publish_until_killed(pathlib.Path(sys.argv[1]))"
    )
    command, moments, last = [sys.executable, "-c", script, file.home], random.Random(0), 1
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as fork:
        for _ in range(50):
            print(last + 1, file=fork.stdin, flush=True)
            child = int(fork.stdout.readline())
            time.sleep(moments.uniform(0.03, 0.3))
            os.kill(child, signal.SIGKILL)
            published = [int(line) for line in iter(fork.stdout.readline, "dead\n")]
            found = int(file.load().files["model"])
            assert found - max([last, *published]) in (0, 1)
            last = found
    assert last > 1
