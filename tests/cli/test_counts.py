import io

import numpy as np
import pandas as pd

from tests.cli.homes import orders


def test_counts_go_from_a_file_with_folds_to_quantiles(empty, tmp_path):
    frame = orders(n_rows=400).drop(columns="placed")
    frame["returned"] = np.random.default_rng(0).poisson(2 * frame["price"].clip(0, 1.5))
    empty.save("all", frame.assign(fold=np.arange(400) % 4))
    empty.configure(split={"fold_column": "fold"})
    output = empty.ml4("run", "orders").output
    assert "Warning: 'returned' is taken for a count" in output
    assert "Holdout (given): 100 rows" in output

    frame.to_csv(new := tmp_path / "new.csv", index=False)
    printed = empty.ml4("predict", "orders", new, "--quantiles", "0.5,0.95").stdout
    scores = pd.read_csv(io.StringIO(printed))
    assert list(scores) == ["prediction", "quantile_0.5", "quantile_0.95", "model_id"]
    assert 0.9 < (frame["returned"] <= scores["quantile_0.95"]).mean() < 0.99
    assert "400 of these rows equal rows that" in empty.ml4("evaluate", "orders", new).output
