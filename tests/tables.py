"""Small generated tables, and a config that fits them quickly."""

import numpy as np
import pandas as pd

import ml4_assets as ml4

QUICK = {
    "training": {
        "models": ["GBM"],
        "hyperparameters": {"GBM": [{"num_boost_round": 30, "learning_rate": 0.2}]},
        "num_bag_folds": 2,
        "num_refits": 1,
        "permutation_importance": False,
    },
    "stateful_fe": {"add_tree_guided_interactions": False},
    "feature_selection": {"fs_noise_probe": False},
}
SMALL = {
    "GBM": [{"num_boost_round": 30, "learning_rate": 0.2, "native_categories": True}],
    "CAT": [{"iterations": 30, "learning_rate": 0.2, "depth": 4}],
    "XGB": [{"n_estimators": 20, "learning_rate": 0.2, "max_depth": 3}],
    "RF": [{"n_estimators": 15, "min_samples_leaf": 5}],
    "XT": [{"n_estimators": 15, "min_samples_leaf": 5}],
    "NN": [{"num_epochs": 25, "learning_rate": 0.01}],
}


def quick(**sections):
    return ml4.Ml4Config(data={"target_column": "y"}, **QUICK).updated(**sections)


def orders(n_rows=600, problem="binary", seed=0):
    """Orders whose outcome depends on `price` and `city`, but not on `store_id` or `noise`."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "price": rng.normal(10, 3, n_rows),
            "noise": rng.normal(size=n_rows),
            "city": rng.choice(["Oslo", "Lima", "Pune", "NA"], n_rows),
            "store_id": rng.integers(10, 20, n_rows),
        }
    )
    score = (frame["price"] - 10) / 2 + 1.5 * (frame["city"] == "Lima") + rng.normal(size=n_rows)
    frame["y"] = {
        "binary": np.where(score > 0.5, "yes", "no"),
        "multiclass": np.digitize(score, [-0.5, 1.2]) + 1,
        "regression": score,
    }[problem]
    return frame


def dated(frame, days=120, seed=0):
    offsets = np.random.default_rng(seed).integers(days, size=len(frame))
    return frame.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(offsets, unit="D"))


def grouped(frame, n_groups=100, seed=7):
    return frame.assign(user=np.random.default_rng(seed).integers(n_groups, size=len(frame)))
