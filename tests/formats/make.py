"""Writes this release's stored formats into a folder, for later releases to open.

    python -m tests.formats.make tests/formats/NAME

Run it from a checkout of the release. Add a folder when a format changes, or a model when a format
gains a class, and never redo one.
"""

import shutil
import sys
import tarfile
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import ml4_assets as ml4
from benchmarks.fraud import fraud_table
from benchmarks.identities import MAKERS
from tests.cli import homes
from tests.tables import dated, grouped, orders, quick

_TREES = [{"n_estimators": 4, "max_depth": 3}]
SMALL = {
    "GBM": [{"num_boost_round": 30, "num_leaves": 4, "feature_fraction": 0.2}],
    "CAT": [{"iterations": 8, "depth": 3}],
    "XGB": _TREES,
    "RF": _TREES,
}
LOGGED = {"GBM": [{**SMALL["GBM"][0], "linear_start": True, "log_target": True}]}


def cases():
    rng, n = np.random.default_rng(0), 200
    words = lambda glue, pool: [glue.join(rng.choice(pool, 3)) for _ in range(n)]  # noqa: E731
    colours = ["red", "blue", "green", "black", "white"]
    parsed, _ = fraud_table(n, list(MAKERS))
    parsed = parsed.rename(columns={"fraud": "y"}).assign(
        note=words(" ", colours),
        tags=words("|", colours),
        tastes=words(",", ["jazz:0.7", "rock:0.3", "folk:1"]),
        job=words("", ["cook", "co", "ok"]),
    )
    roles = {"text_domain": ["note"], "mt_domain": ["tags"], "wt_domain": ["tastes"]}
    roles |= {"dirty_domain": ["job"], "gp_domain": ["job"]}
    yield "parsers", parsed, quick(data=roles, text={"minhash_dim": 2, "gamma_poisson_dim": 2})

    learned = grouped(dated(orders(n, "regression")), 20).assign(
        lat=rng.uniform(40, 41, n), lon=rng.uniform(10, 11, n), size=rng.lognormal(size=n)
    )
    learned["y"] += 3 * learned["price"] * learned["noise"] / 10
    learned.loc[::9, ["size", "city"]] = None
    switches = (
        "clustering_encoding cv_cat_num group_rank entity_cardinality power_transform cyclical"
    )
    stateful = {f"add_{name}": True for name in [*switches.split(), "tree_guided_interactions"]}
    stateful |= {"impute": "median", "cat_impute": "constant", "tgi_min_gain": None}
    temporal = {"entity_columns": ["user"], "lag_features": ["price"], "add_target_lags": True}
    yield (
        "learned",
        learned,
        quick(
            data={"key1": "user"},
            split={"time_column": "day"},
            stateful_fe=stateful | {"cv_cat_num_max_candidates": 2, "group_rank_max_candidates": 1},
            temporal=temporal | {"enabled": True},
            target_encoding={"contrast_encoders": ["HE"]},
        ),
    )

    coded = orders(n, "multiclass").assign(**{c: rng.choice(colours, n) for c in "abc"})
    overrides = {"a": "binary", "b": "hash", "c": "ordinal"}
    encoding = {"overrides": overrides, "ordinal_orders": {"c": colours}, "n_components": 4}
    yield "encodings", coded, quick(encoding=encoding, training={"models": ["LR"]})

    crossing = {"add_tree_guided_interactions": True, "tgi_importance_prune": False}
    crossed = orders(2_000).drop(columns="noise")
    yield "crossed", crossed, quick(stateful_fe=crossing, training={"models": ["LR"]})

    for family in ("CAT", "XGB", "RF", "KNN"):  # apart, since a blend would drop most of them
        yield family.lower(), orders(100), quick(training={"models": [family]})

    card = {"constraints": {"regulated_kind": "scorecard"}, "training": {"models": ["LR"]}}
    yield "scorecard", orders(n), quick(**card)
    yield "resampled", orders(n), quick(sampling={"method": "smote", "outlier_fraction": 0.02})

    priced = orders(n, "regression").assign(lat=rng.uniform(40, 41, n), lon=rng.uniform(10, 11, n))
    yield "logged", priced.assign(y=np.exp(priced["y"] / 2)), quick()

    planned = {"models": []}
    yield "portfolio", orders(n, "regression"), quick(training=planned)
    kinds = dated(orders(n)).assign(
        wait=pd.to_timedelta(rng.integers(9_000, size=n), "s").astype(str),
        vector=[str(cell) for cell in rng.normal(size=(n, 3)).round(2).tolist()],
        stamp=1.7e9 + rng.integers(40, size=n),
    )
    kinds["day"] = kinds["day"].dt.tz_localize("Asia/Tokyo")
    yield "kinds", kinds, quick(split={"time_column": "day"}, training=planned)


def save_models(folder, models):
    for name, frame, cfg in models:
        cfg = cfg.updated(feature_selection={"fs_enabled": False})
        if cfg.training.models:
            cfg = cfg.updated(training={"hyperparameters": LOGGED if name == "logged" else SMALL})
        model, rows = ml4.fit(frame, cfg), frame.drop(columns="y").head(12)
        if "day" in rows:
            rows["day"] += pd.Timedelta(days=120)
        model.save(folder / f"{name}.ml4")
        rows.to_csv(folder / f"{name}.rows.csv", index=False)
        rows = ml4.read_table(folder / f"{name}.rows.csv", model.config)
        model.score(rows).to_csv(folder / f"{name}.scores.csv", index=False)
        model.transform(rows).head(3).to_csv(folder / f"{name}.features.csv", index=False)


def anonymous(member):
    member.uname = member.gname = ""
    return member


def save_home(folder, home):
    for month in (1, 2):
        home.save(month, homes.orders(month, 150).assign(id=np.arange(150) + 1000 * month))
    operations = {"partition": "monthly"}
    home.configure(data={"id_column": "id"}, split={"time_column": "placed"}, operations=operations)
    home.ml4("run", "orders")
    home.ml4("backfill", "orders", "--jobs", 1)
    home.ml4("predict", "orders", home.path / "in" / "2.csv", "-o", folder / "home.scores.csv")
    # What is left out names this machine's paths, and is made again when it is needed.
    shutil.rmtree(home.path / "store" / "orders" / ".landing")
    with tarfile.open(folder / "home.tar.xz", "w:xz", preset=9) as archive:
        for part in ("experiments", "in", "store"):
            archive.add(home.path / part, part, filter=anonymous)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ml4.Ml4Warning)
    (target := Path(sys.argv[1])).mkdir(parents=True)
    save_models(target, cases())
    with tempfile.TemporaryDirectory() as scratch:
        save_home(target, homes.Home(Path(scratch)))
