"""What `ml4 export` writes. tests/services installs it afresh."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

from ml4_assets.operations.champion import load_model
from tests.cli.homes import Home, orders, trained

RELEASED = Path(__file__).parent.parent / "formats" / "v1"

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


def listed(folder):
    return {line.partition("=")[0] for line in (folder / "requirements.txt").read_text().split()}


def test_mlflow_opens_a_champion(tmp_path_factory, tmp_path, monkeypatch):
    import mlflow.pyfunc

    monkeypatch.setattr(sys, "path", sys.path.copy())  # which MLflow adds the folder's code to
    monkeypatch.chdir(tmp_path)
    home, folder = trained(tmp_path_factory, monthly=False), tmp_path / "a folder"
    home.ml4("export", "orders", folder)
    opened, model = mlflow.pyfunc.load_model(folder), load_model(home.file("champion"))
    assert opened.metadata.get_input_schema().input_names() == model.input_names
    rows = orders(4, 20).assign(weight=range(20)).astype({"shop": "category"}).iloc[::-1]
    rows.loc[3, ["price", "shop"]] = None
    pd.testing.assert_frame_equal(opened.predict(rows), model.score(rows))
    assert opened.metadata.get_output_schema().input_names() == list(model.score(rows))
    assert listed(folder) == {"mlflow-skinny>", "numpy", "pandas", "pydantic", "pyyaml"}

    (folder / "notes.txt").write_text("mine")
    Home(tmp_path).ml4("export", RELEASED / "parsers.ml4", folder)
    assert (folder / "notes.txt").exists()
    assert {"phonenumbers", "email-validator", "rapidfuzz"} <= listed(folder)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "code").mkdir()
    assert (
        "other files"
        in Home(tmp_path).ml4("export", RELEASED / "knn.ml4", tmp_path, status=2).stderr
    )
    assert [path.name for path in tmp_path.iterdir()] == ["code"]


def test_loading_a_model_imports_no_other_steps_and_no_library_that_trains():
    program = "import sys, ml4_assets as ml4; ml4.load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", program, RELEASED / "knn.ml4"]
    modules = set(
        subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    )
    assert "ml4_assets.steps.basic.clean" in modules
    assert not modules & {"ml4_assets.steps.text.linear", "ml4_assets.steps.stateless.email"}
    assert not modules & {"autogluon", "dagster", "duckdb", "lightgbm", "numba", "sklearn"}
