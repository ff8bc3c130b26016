"""The real server, under load and while things go wrong."""

import os
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from itertools import count
from threading import Event

import pandas as pd
import psutil
import pytest

from ml4_assets.operations.champion import load_model
from tests.cli.homes import FEBRUARY, MARCH, Home, numbered
from tests.serving.servers import ask, connect, started
from tests.serving.test_app import as_json

pytestmark = pytest.mark.services

CLIENTS = 64
SECONDS = float(os.environ.get("ML4_LOAD_SECONDS", 6))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_no_answer_is_wrong_or_lost_through_a_promotion_and_a_killed_worker(tmp_path):
    home, rows = Home(tmp_path), as_json(numbered(4).drop(columns="returned"))
    for month in (1, 2, 3):
        home.save(month, numbered(month))
    home.configure(
        data={"id_column": "order"},
        split={"time_column": "placed"},
        operations={"partition": "monthly", "settle_time": "0s"},
        training={"models": ["GBM"]},
    )
    home.ml4("run", "orders")
    home.ml4("backfill", "orders", "--jobs", 1)
    home.ml4("promote", "orders", MARCH)
    expected = {
        key: load_model(home.file("predictor", key)).score(pd.DataFrame(rows)).to_dict("records")
        for key in (FEBRUARY, MARCH)
    }
    answered, broken, done = {}, [], Event()

    def client(number):
        connection = connect(port)
        for turn in count():
            if done.is_set():
                return
            name, at = f"{number}/{turn}", (7 * number + turn) % len(rows)
            try:
                status, reply = ask(connection, {"rows": [rows[at] | {"order": name}]})
            except (ConnectionError, HTTPException):
                broken.append(number)
                connection = connect(port)
                continue
            assert status == 200, reply
            answered[name] = reply["model_id"], at, reply["rows"]

    def workers():
        children = psutil.Process(server.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

    def served_by(key):
        return any(model.startswith(key) for model, *_ in list(answered.values())[-100:])

    command = [sys.executable, "-m", "ml4_assets", "serve", "orders", "--port", "0"]
    with started(command, cwd=home.path) as (server, port), ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, number) for number in range(CLIENTS)]
        try:
            wait_for(lambda: served_by(MARCH))
            time.sleep(SECONDS / 3)
            home.ml4("promote", "orders", FEBRUARY)
            wait_for(lambda: served_by(FEBRUARY))
            time.sleep(SECONDS / 3)
            assert not broken
            victim = max(workers(), key=lambda worker: len(worker.net_connections()))
            victim.kill()
            wait_for(lambda: not victim.is_running() and len(workers()) == 2)
            time.sleep(SECONDS / 3)
            n_before = len(answered)
            wait_for(lambda: len(answered) > n_before + CLIENTS and not served_by(MARCH))
        finally:
            done.set()
        for finished in clients:
            finished.result()

    for model_id, at, [score] in answered.values():
        right = expected[model_id.partition("@")[0]][at]
        assert score["prediction"] == right["prediction"]
        assert abs(score["proba_yes"] - right["proba_yes"]) < 1e-9
    assert max(Counter(broken).values()) == 1  # only what the killed worker held
    recorded = home.sql("SELECT row_id, model_id FROM orders.scores WHERE issued_by = 'serve'")
    assert {(name, model_id) for name, (model_id, *_) in answered.items()} <= set(recorded)
    print(f"{len(answered):,} answers, {len(broken)} broken connections, {len(recorded):,} kept")
