"""An exported folder, in environments that hold only what it lists."""

import json
import os
import re
import subprocess
import sys
import venv
from io import StringIO

import pandas as pd
import pytest

import ml4_assets as ml4
from tests.cli.homes import Home
from tests.serving.servers import ask, connect, started
from tests.serving.test_app import as_json
from tests.tables import dated, orders

pytestmark = [pytest.mark.services, pytest.mark.filterwarnings("ignore")]

HEAVY = {"autogluon", "dagster", "duckdb", "ml4_assets"}
SCORE = """
import mlflow.pyfunc, pandas
model = mlflow.pyfunc.load_model("export")
print(model.predict(pandas.read_pickle("rows.pickle"), {"uncertainty": True}).to_csv(index=False))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    model = ml4.fit(dated(orders()), ml4.Ml4Config(data={"target_column": "y"}))
    model.save(folder / "default.ml4")
    Home(folder).ml4("export", folder / "default.ml4", folder / "export")
    return folder


@pytest.fixture
def environment():
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return kept | {"MLFLOW_DISABLE_TELEMETRY": "true"}


def installed(requirements, place, environment):
    venv.create(place)
    python = place / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
    subprocess.run([*pip, "-r", requirements], check=True, env=environment)
    return python


def test_mlflow_scores_it_in_a_small_environment(folder, tmp_path, environment):
    python = installed(folder / "export" / "requirements.txt", tmp_path, environment)
    rows = dated(orders(300, seed=1)).astype({"city": "category"})
    rows.to_pickle(folder / "rows.pickle")
    done = subprocess.run(
        [python, "-c", SCORE], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    expected = ml4.load(folder / "default.ml4").score(rows, uncertainty=True)
    pd.testing.assert_frame_equal(pd.read_csv(StringIO(done.stdout)), expected, rtol=1e-9)

    names = {path.name for path in tmp_path.glob("lib/*/site-packages/*")}
    assert "mlflow" in names
    assert not names & HEAVY
    megabytes = sum(path.stat().st_size for path in (tmp_path / "lib").rglob("*")) / 1e6
    print(f"{megabytes:.0f} MB")
    assert megabytes < 450


def test_the_dockerfiles_command_serves_it(folder, tmp_path, environment):
    docker = (folder / "export" / "Dockerfile").read_text()
    listed = re.search(r"pip install .* -r (\S+)", docker)[1]
    python = installed(folder / "export" / listed, tmp_path, environment)
    words = json.loads(re.search(r"^CMD (.*)", docker, re.MULTILINE)[1])
    here = {"python": python, "0.0.0.0": "127.0.0.1", "8000": "0"}
    environment |= dict(re.findall(r"(\w+)=(\S+)", re.search(r"^ENV .*", docker, re.MULTILINE)[0]))
    environment |= {"ML4_SERVE_TOKEN": "secret", "NUMBA_CACHE_DIR": str(tmp_path / "numba")}
    rows = as_json(dated(orders(100, seed=1)))
    command = [here.get(word, word) for word in words]
    with started(command, cwd=folder / "export", env=environment) as (_, port):
        assert ask(connect(port), {"rows": rows})[0] == 401
        headers = {"Authorization": "Bearer secret"}
        status, reply = ask(connect(port), {"rows": rows, "reasons": 1}, headers)
    assert status == 200
    expected = ml4.load(folder / "default.ml4").score(pd.DataFrame(rows))
    pd.testing.assert_frame_equal(pd.DataFrame(reply["rows"])[list(expected)], expected)
    assert {row["reason_1"] for row in reply["rows"]} >= {"price"}
    assert not {path.name for path in tmp_path.glob("lib/*/site-packages/*")} & HEAVY
