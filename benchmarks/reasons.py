"""The cost of reasons for 10,000 rows, over that of the boosters' own contribution calls.

python -m benchmarks.reasons [ROUNDS ...]
"""

import sys
import warnings

from threadpoolctl import threadpool_limits

import ml4_assets as ml4
from benchmarks.markdown import print_table
from benchmarks.tables import flights
from benchmarks.timing import seconds
from ml4_assets.columns.frames import frame_columns
from ml4_assets.operations.scoring.reasons import top_reasons

ROWS = 10_000


def measure(rounds: int) -> tuple:
    training = {
        "models": ["GBM"],
        "hyperparameters": {"GBM": [{"num_boost_round": rounds}]},
        "num_bag_folds": 2,
        "num_refits": 1,
        "num_cpus": 1,
        "permutation_importance": False,
    }
    cfg = ml4.Ml4Config(data={"target_column": "late"}, training=training)
    model, rows = ml4.fit(flights()[::4], cfg), flights().tail(ROWS)
    model.reasons(rows.head())
    columns = model.engineer(frame_columns(rows, model.input_names))
    calls = [(member.scorer._booster, member.matrix(columns)) for member in model.members]
    own = seconds(lambda: [booster.predict(matrix, pred_contrib=True) for booster, matrix in calls])
    ours, shown = seconds(model.reasons, rows), seconds(top_reasons, model, rows, 3)
    trees = sum(booster.num_trees() for booster, _ in calls)
    return trees, own, ours / own, shown / own


def main() -> None:
    titles = ("Trees", "LightGBM's call, s", "model.reasons", "Top 3 with values")
    print_table(titles, (measure(int(rounds)) for rounds in sys.argv[1:] or (20, 200)))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
