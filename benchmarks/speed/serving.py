"""Single rows through one worker of `ml4 serve`, and through the same with AutoGluon behind it."""

import json
import multiprocessing
import socket
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.markdown import figure
from benchmarks.speed.figures import Figure
from benchmarks.speed.trial import Trial
from ml4_assets.serving.server import listen, serve
from ml4_assets.serving.supply import ModelFile

CLIENTS, SECONDS, MOST_TASKS, TARGET = 8, 3, 8, 10


@dataclass
class Bag:
    """Stands in for a supply, and for its endpoint."""

    folder: Path
    dtypes: dict
    model_id = "AutoGluon"

    def load(self) -> "Bag":
        from benchmarks.speed.bags import persisted

        self.score = persisted(self.folder)
        return self

    def answer(self, asked) -> dict:
        columns = {
            name: pd.array([row[name] for row in asked.rows], dtype)
            for name, dtype in self.dtypes.items()
        }
        scores = pd.DataFrame(self.score(pd.DataFrame(columns)))
        return {"model_id": self.model_id, "rows": scores.to_numpy().tolist()}

    def running(self) -> nullcontext:
        return nullcontext()

    def stamp(self) -> None: ...

    def warm_up(self) -> None: ...

    def new_drift(self) -> None: ...


def _serve(supply: Callable, listening: socket.socket) -> None:
    sys.stdin = None  # a spawned process has one that uvicorn cannot hand on to its workers
    serve(supply, listening, workers=1)


def _client(port: int, bodies: list[bytes], until: float) -> list[float]:
    connection, waits = HTTPConnection("127.0.0.1", port, timeout=120), []
    for body in cycle(bodies):
        started = time.perf_counter()
        connection.request("POST", "/predict", body)
        response = connection.getresponse()
        reply = response.read()
        assert response.status == 200, reply
        waits.append(time.perf_counter() - started)
        if time.perf_counter() > until:
            break
    return waits


def load(supply: Callable, rows: pd.DataFrame) -> tuple[float, float]:
    """Return requests per CPU second of the worker, and the 99th percentile of the wait."""
    records = json.loads(rows.to_json(orient="records", date_format="iso", double_precision=15))
    bodies = [json.dumps({"rows": [record]}).encode() for record in records]
    with listen("127.0.0.1", 0) as listening:
        port = listening.getsockname()[1]
        server = multiprocessing.get_context("spawn").Process(
            target=_serve, args=(supply, listening)
        )
        server.start()
    try:
        _client(port, bodies, 0)  # waits for the worker to start
        workers = psutil.Process(server.pid).children()
        before = sum(sum(worker.cpu_times()[:2]) for worker in workers)
        with ThreadPoolExecutor(CLIENTS) as pool:
            client = partial(_client, port, until=time.perf_counter() + SECONDS)
            waits = np.hstack([*pool.map(client, [bodies[n::CLIENTS] for n in range(CLIENTS)])])
        spent = sum(sum(worker.cpu_times()[:2]) for worker in workers) - before
    finally:
        server.terminate()
        server.join()
    return len(waits) / spent, float(np.quantile(waits, 0.99))


def measure(trial: Trial) -> Iterator[Figure]:
    from benchmarks.peers import typed
    from benchmarks.speed.bags import bag_folder

    found = []
    for task in trial.tasks[:: -(-len(trial.tasks) // MOST_TASKS)]:
        bag = bag_folder(task, trial.share(typed(task, "train")))
        theirs = typed(task, "test").drop(columns=task.target).head(2_000)
        rows = task.read("test").drop(columns=task.target).head(2_000)
        ours = load(partial(ModelFile, trial.model_file(task)), rows)
        found.append([ours, load(partial(Bag, bag, theirs.dtypes.to_dict()), theirs)])
    rates = np.array(found)[:, :, 0]
    ours, theirs = (
        f"{figure(rate)} a second, 99% within {figure(1e3 * wait)} ms"
        for rate, wait in np.median(found, axis=0)
    )
    name = f"`ml4 serve`, single rows from {CLIENTS} clients, median of {len(found)} tasks"
    ratio = np.median(rates[:, 0] / rates[:, 1])
    yield Figure.speed_up(name, ours, f"AutoGluon: {theirs}", ratio, TARGET)
