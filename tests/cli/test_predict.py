import io

import numpy as np
import pandas as pd
import pytest

from ml4_assets.cli import predict
from ml4_assets.operations.champion import load_model
from tests.cli.homes import orders


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_scores_keep_the_order_of_rows_across_batches(home, tmp_path, monkeypatch, suffix):
    def in_small_batches(*given, read=predict.read_batches):
        for batch in read(*given):
            yield from (batch.iloc[at : at + 70] for at in range(0, len(batch), 70))

    monkeypatch.setattr(predict, "read_batches", in_small_batches)
    frame = orders(4).drop(columns="returned").sample(frac=1, random_state=0)
    frame["code"] = [None] * 70 + [f"{n:05}" for n in range(130)]
    frame.to_csv(tmp_path / "new.csv", index=False)
    output = tmp_path / f"scores.{suffix}"
    home.ml4("predict", "orders", tmp_path / "new.csv", "-o", output, "--keep", "code")
    scores = (
        pd.read_csv(output, dtype={"code": str}) if suffix == "csv" else pd.read_parquet(output)
    )
    expected = load_model(home.file("champion")).score(frame)
    assert list(scores) == ["code", "prediction", "proba_no", "proba_yes", "model_id"]
    assert scores["code"].fillna("").tolist() == frame["code"].fillna("").tolist()
    assert scores["prediction"].tolist() == expected["prediction"].tolist()
    np.testing.assert_allclose(scores["proba_yes"], expected["proba_yes"])


def test_kept_text_is_no_formula_in_csv(home, tmp_path):
    notes = ["=cmd()", "+1+1", "@x", "-3", 'a,"b"\nc', "<script>"]
    orders(n_rows=6).assign(**{"=note": notes}).to_parquet(tmp_path / "new.parquet")
    printed = home.ml4("predict", "orders", tmp_path / "new.parquet", "--keep", "=note").stdout
    kept = pd.read_csv(io.StringIO(printed))["'=note"].tolist()
    assert kept == ["'=cmd()", "'+1+1", "'@x", "-3", 'a,"b"\nc', "<script>"]


def test_a_file_of_no_rows_gives_a_header(home, tmp_path):
    orders().head(0).to_csv(tmp_path / "new.csv", index=False)
    assert (
        home.ml4("predict", "orders", tmp_path / "new.csv").stdout
        == "prediction,proba_no,proba_yes,model_id\n"
    )


def test_a_failure_leaves_earlier_scores_and_the_input_alone(home, tmp_path):
    source, output = tmp_path / "new.csv", tmp_path / "scores.csv"
    orders().drop(columns="price").to_csv(source, index=False)
    output.write_text("earlier")
    assert "'price'" in home.ml4("predict", "orders", source, "-o", output, status=2).stderr
    assert "also the input" in home.ml4("predict", "orders", source, "-o", source, status=2).stderr
    assert (
        ".parquet"
        in home.ml4("predict", "orders", source, "-o", tmp_path / "x.xls", status=2).stderr
    )
    assert output.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [source, output]
