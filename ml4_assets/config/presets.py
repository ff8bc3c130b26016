"""Named sets of departures from the defaults."""

from typing import Any

_BOOSTER = {"ag.early_stop": 20, "feature_fraction": 0.5, "lambda_l2": 1, "max_bin": 127}
_FAST_PLANNING = {"fs_rankers": ["lgbm"], "fs_noise_probe": False}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "real_time": {
        "temporal": {"enabled": False},
        "feature_selection": _FAST_PLANNING,
        "encoding": {"strategy": "shared"},
        "stateful_fe": {"tgi_max_final_survivors": 5, "tgi_max_joint_columns": 2},
        "training": {
            "models": ["GBM"],
            "num_refits": 1,
            "hyperparameters": {"GBM": [{**_BOOSTER, "learning_rate": 0.15}]},
        },
    },
    "large_dataset": {
        "temporal": {"enabled": False},
        "feature_selection": _FAST_PLANNING,
        "encoding": {"strategy": "shared"},
        "stateful_fe": {"tgi_max_final_survivors": 10, "tgi_max_joint_columns": 2},
        "training": {
            "models": ["GBM"],
            "num_bag_folds": 2,
            "num_refits": 1,
            "hyperparameters": {
                "GBM": [
                    {**_BOOSTER, "learning_rate": 0.12, "num_leaves": 63, "num_boost_round": 400}
                ]
            },
        },
    },
    "high_accuracy": {
        "stateful_fe": {"add_tgi_feedback_round": True},
        "training": {"portfolio": "extended", "num_refits": 3},
    },
    "diverse_ensemble": {"training": {"models": ["GBM", "CAT", "XGB", "RF", "XT", "LR"]}},
    "scorecard": {"constraints": {"regulated_kind": "scorecard"}, "training": {"models": ["LR"]}},
    "reference": {
        "temporal": {"enabled": False},
        "text": {"add_category_spelling": False},
        "feature_selection": {"fs_engineered": True, "fs_rounds": 600},
        "target_encoding": {
            "te_min_samples_leaf": 20,
            "te_smoothing": 10,
            "relative_to_period": False,
            "gm_exact": True,
        },
        "stateful_fe": {
            "add_clustering_encoding": True,
            "clustering_exact": True,
            "count_own_row": True,
            "tgi_cluster_operands": True,
            "tgi_standalone_bins": True,
            "add_close_differences": False,
            "add_target_nearby": False,
            "add_nearby_means": False,
            "tgi_min_gain": None,
            "tgi_concat_max_levels": 500,
            "tgi_concat_min_rows_per_level": 20,
        },
        "encoding": {"strategy": "shared"},
        "training": {"models": ["GBM"], "num_refits": 1, "hyperparameters": {"GBM": [{}]}},
    },
}
