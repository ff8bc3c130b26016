"""Error and speed on related tables.

FOLDER holds `databases/NAME/` (a Parquet file per table, and `schema.json`) and `tasks/NAME/`.
A peer runs under the Python that `--python PEER=PATH` names, which needs it, pyarrow and psutil.
Its features are kept in `--cache`.
"""

import argparse
import json
import subprocess
import warnings
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics

import ml4_assets as ml4
from benchmarks.markdown import print_table
from benchmarks.related.yardstick import boosted, prototype
from benchmarks.timing import least, seconds, timed
from ml4_assets.columns.frames import frame_columns
from ml4_assets.steps.chain import Chain

PEERS = ("featuretools", "featuretools_lean", "fastprop")
ERRORS = {
    "roc_auc": lambda labels, scores: 1 - metrics.roc_auc_score(labels, scores),
    "mae": metrics.mean_absolute_error,
    "rmse": metrics.root_mean_squared_error,
}


def measure(folder: Path, options: argparse.Namespace) -> dict[str, object]:
    task = json.loads((folder / "task.json").read_text())
    database = folder.parent.parent / "databases" / task["database"]
    schema = json.loads((database / "schema.json").read_text())
    tables = {name: pd.read_parquet(database / f"{name}.parquet") for name in schema}
    train, test = (pd.read_parquet(folder / f"{part}.parquet") for part in ("train", "test"))
    rows, target, time = pd.concat([train, test]), task["target"], task["time_column"]
    error = partial(ERRORS[metric := task["metric"]], test[target])
    cfg = ml4.Ml4Config(
        data={"target_column": target, "problem_type": task["problem"]},
        split={"time_column": time, "label_delay": task["label_delay"]},
        related={"links": task["links"], "tables": schema},
        training={"eval_metric": metric, "num_cpus": 1},
    )
    spent, model = timed(partial(ml4.fit, train, cfg, tables=tables))
    scores = model.score(test).iloc[:, -1]
    reported = model.measures["holdout"][metric]
    raw = frame_columns(rows, model.input_names)
    [own] = least(partial(seconds, lambda: model.with_tables(tables).root_columns(raw)))
    found = {
        "Task": folder.name,
        "Error": error(scores),
        "Reported": 1 - reported if metric == "roc_auc" else reported,
        "Fit, s": spent,
        "Features, s": own,
        "One row, to flat": one_row(model, test),
    }

    def error_with(features: pd.DataFrame) -> float:
        return error(boosted(features, train[target], train[time], metric))

    found["prototype"] = error_with(prototype(rows, *task["links"], schema, tables, time))
    for peer in PEERS:
        kept = options.cache / peer / folder.name
        if not (kept / "seconds").exists() and (python := options.python.get(peer)):
            script = Path(__file__).with_name("peer_features.py")
            subprocess.run([python, script, peer, folder, database, kept], check=True)
        done = (kept / "seconds").exists()
        found[peer] = error_with(pd.read_parquet(kept / "features.parquet")) if done else np.nan
        found[f"{peer}, s"] = float((kept / "seconds").read_text()) if done else np.nan
    return found


def one_row(model: ml4.Model, test: pd.DataFrame) -> float:
    """Compare a row's time with that of the same model when its related features are columns."""
    given = model.root_columns(frame_columns(test[:40], model.input_names))
    clean, *steps = model.chain.steps
    kinds = {o.name: o.kind for step in steps if step.reads_tables for o in step.outputs()}
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    clean = replace(
        clean,
        numbers=(*clean.numbers, *numbers),
        categories=(*clean.categories, *(kinds.keys() - numbers)),
    )
    flat = replace(model, chain=Chain((clean, *(s for s in steps if not s.reads_tables))))
    records = given.to_frame().to_dict("records")
    ours, theirs = (
        np.median([least(partial(seconds, scorer.predict_one, row))[0] for row in records])
        for scorer in (model, flat)
    )
    return ours / theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", default="*", help="a pattern of task names")
    parser.add_argument("--cache", type=Path, default=Path("benchmark_cache"))
    parser.add_argument("--python", action="append", default=[], metavar="PEER=PATH")
    options = parser.parse_args()
    options.python = dict(pair.split("=", 1) for pair in options.python)
    import_module("ml4_assets.training.train")  # a fit is not charged for its imports
    warnings.simplefilter("ignore", ml4.Ml4Warning)
    folders = sorted((options.folder / "tasks").glob(options.tasks))
    table = pd.DataFrame([measure(folder, options) for folder in folders])
    print_table(list(table), table.itertuples(index=False))
    for other in ("prototype", *PEERS):
        print(f"Error, to {other}'s: {np.exp(np.log(table['Error'] / table[other]).mean()):.3f}")


if __name__ == "__main__":
    main()
