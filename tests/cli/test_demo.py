import socket

import pandas as pd


def test_the_demo_trains_scores_and_leaves_a_monthly_experiment(empty):
    printed = empty.ml4("demo").stdout
    [(auc,)] = empty.sql("SELECT value FROM demo.measures WHERE name = 'holdout.roc_auc'")
    assert float(auc) > 0.8
    assert f"{float(auc):.4g}" in printed
    assert len(pd.read_csv(empty.path / "data" / "demo_scores.csv")) == 2000
    assert "partition: monthly" in (empty.path / "experiments" / "demo_monthly.yaml").read_text()
    assert "up to date" in empty.ml4("demo").stderr


def test_the_ui_names_a_port_that_is_taken(empty):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in empty.ml4("ui", "--port", port, status=2).stderr
