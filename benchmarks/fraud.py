"""A generated fraud table whose signal lies only inside emails, URLs, card numbers and the like.

Ours and stock AutoGluon are told only the target. Each column is risky in a tenth of the rows, and
each risky column adds to a row's odds of fraud, so the best possible score is known.
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import ml4_assets as ml4
from benchmarks.identities import MAKERS
from benchmarks.markdown import print_table
from benchmarks.tasks import Task
from benchmarks.timing import timed

TARGET = "fraud"


def fraud_table(n_rows: int, domains: list[str], seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Return the table, and each row's true chance of fraud."""
    rng, draw = random.Random(seed), np.random.default_rng(seed)
    risky = draw.random((len(domains), n_rows)) < 0.1
    chance = 1 / (1 + np.exp(-2.5 * (risky.sum(axis=0) - 0.1 * len(domains)) + 2))
    frame = pd.DataFrame(
        {
            domain: [MAKERS[domain](rng, flag) for flag in flags.tolist()]
            for domain, flags in zip(domains, risky, strict=True)
        }
    )
    frame["amount"] = draw.lognormal(3, size=n_rows).round(2)
    frame[TARGET] = (draw.random(n_rows) < chance).astype(int)
    return frame, pd.Series(chance)


def ours(train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, float]:
    spent, model = timed(ml4.fit, train, ml4.Ml4Config(data={"target_column": TARGET}))
    return roc_auc_score(test[TARGET], model.predict_proba(test)[1]), spent


def main() -> None:
    from benchmarks.peers import PEERS  # tests use the table without the peers' imports

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=6_000, help="to train on, and as many to test")
    rows = parser.parse_args().rows
    train, _ = fraud_table(rows, list(MAKERS))
    test, chance = fraud_table(rows, list(MAKERS), seed=1)
    with tempfile.TemporaryDirectory() as folder:
        train.to_parquet(Path(folder, "train.parquet"))
        test.to_parquet(Path(folder, "test.parquet"))
        stock = PEERS["stock"](Task(Path(folder), TARGET, "binary"))
    found = (
        ("the true chances", roc_auc_score(test[TARGET], chance), ""),
        ("ml4-assets", *ours(train, test)),
        ("stock AutoGluon", 1 - stock.error, stock.cpu_seconds),
    )
    print_table(("System", "AUC", "CPU seconds to fit"), found)


if __name__ == "__main__":
    main()
