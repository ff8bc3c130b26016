"""Jobs give the same model wherever they run, and keep to the time and cores allowed."""

import socket
import time

import joblib
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.model.scorers import Constant
from ml4_assets.training import workers
from tests.tables import SMALL, orders, quick

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")


def scores(**training):
    settings = {"models": ["GBM", "CAT", "XT", "LR"], "hyperparameters": SMALL, "num_refits": 2}
    frame = orders(400)
    return ml4.fit(frame, quick(training=settings | training)).predict_proba(frame)


def test_jobs_side_by_side_give_the_same_model(capfd):
    pd.testing.assert_frame_equal(scores(num_cpus=3), scores(num_cpus=1), rtol=1e-9)
    assert capfd.readouterr() == ("", "")


@pytest.mark.services
def test_a_cluster_of_two_workers_gives_the_same_model():
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        remote = scores(cluster=cluster.scheduler_address)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2
    assert min(done.values()) > 0
    pd.testing.assert_frame_equal(remote, scores(num_cpus=1), rtol=1e-9)


@pytest.mark.services
def test_a_cluster_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ml4.Ml4Error, match="No Dask scheduler answers"):
            scores(cluster=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_a_container_limited_to_two_of_64_cores_uses_two(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)  # it reads the container's quota
    with workers.workers(quick(), n_rows=1_000, n_jobs=10) as pool:
        assert pool.width * pool.threads == 2


class Clock:
    now = 1e9


class Slow(ml4.ModelFamily):
    """Would always gain from another round, each of which takes a millisecond a row."""

    stops_early = True

    def fit(self, task):
        a_round = len(task.train.y) / 1_000
        rounds = task.rounds or min(task.params["most"], int(task.seconds / a_round))
        Clock.now += rounds * a_round
        return ml4.Fitted(Constant(task.train.y.slots().mean(axis=1)), rounds)


@pytest.mark.parametrize(("most", "note"), [(10_000, "rounds"), (100, "refitted 2 of 9 times")])
def test_the_time_limit_bounds_the_final_fits_too(monkeypatch, most, note):
    for clock in ("time", "monotonic"):
        monkeypatch.setattr(time, clock, lambda: Clock.now)
    name, started = f"{__name__}:Slow", Clock.now
    members = {"models": [name], "hyperparameters": {name: [{"most": most}]}}
    model = ml4.fit(orders(), quick(training={**members, "time_limit": 600, "num_refits": 9}))
    assert 400 < Clock.now - started <= 600
    assert note in model.settings.cut_short[-1]
