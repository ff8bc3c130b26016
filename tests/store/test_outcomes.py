from datetime import timedelta

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.pipeline.cleaning import clean_frame
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.catalogue import STORE, describe_labels, open_views
from ml4_assets.store.manifest import Manifest


def outcomes(home, rows, predictions, **roles):
    cfg = Ml4Config(
        data={"target_column": "y", "id_column": "id", "problem_type": "binary", **roles}
    )
    scores = pd.DataFrame({"row_id": rows["id"], "prediction": predictions})
    for asset, table in {"cleaned_frame": clean_frame(rows, cfg), "scores": scores}.items():
        (folder := home / STORE / "e" / asset).mkdir(parents=True)
        Artifact(Manifest(place=asset, inputs={}), table, {}).write(folder / "all.duckdb", "all")
    describe_labels(home / STORE / "e", "id", "y", None, timedelta(0))
    found = open_views(home).execute("SELECT label FROM e.outcomes ORDER BY row_id").fetchall()
    return [label for (label,) in found]


def test_a_label_is_spelled_as_the_model_spells_its_class(tmp_path):
    rows = pd.DataFrame({"id": [*"abcdefg"], "y": ["Y", "y", "y", "N", "N", "n", None]})
    assert outcomes(tmp_path, rows, "Y") == ["Y", "Y", "Y", "N", "N", "N", None]


def test_a_column_named_like_the_target_is_not_taken_for_it(tmp_path):
    rows = pd.DataFrame({"id": ["a", "b"], "ID": ["b", "a"], "Y": [7.5, 8.5], "y": [0, 1]})
    assert outcomes(tmp_path, rows, 1, num_features=["Y"], cat_features=["ID"]) == [0, 1]
