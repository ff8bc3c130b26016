"""Each member's out-of-fold and test predictions, cached, so that trying a blend costs no fit.

python -m benchmarks.members FOLDER... --members '{GBM: [], XT: [{}]}' --blends GBM+XT GBM_2+XT

An empty list stands for a family's own members. After a change to the features or to a family,
delete benchmarks/cache/members.
"""

import hashlib
import json
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import yaml

from benchmarks import accuracy
from benchmarks.markdown import print_table
from benchmarks.ours import config
from benchmarks.tasks import Task
from ml4_assets.columns import Columns, Floats
from ml4_assets.columns.frames import frame_columns
from ml4_assets.config import Ml4Config
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.planner import plan_rows
from ml4_assets.planning.roles import resolve
from ml4_assets.splits.holdout import hold_out
from ml4_assets.steps.chain import Chain
from ml4_assets.training.bag import FoldResult
from ml4_assets.training.blending import blend
from ml4_assets.training.calibration import fit_decision
from ml4_assets.training.fitting import Job, fit_member
from ml4_assets.training.fold import FoldRows, encode_fold
from ml4_assets.training.roster import Candidate, roster
from ml4_assets.training.tuning import final_rounds
from ml4_assets.training.workers import training_conditions

T = TypeVar("T")

# Those whose encodings are planned. Any other family reads only the columns that all share.
FAMILIES = ["GBM", "CAT", "XGB", "RF", "XT", "LR", "KERNEL", "TABM"]


@dataclass(frozen=True)
class Encoded:
    """A task as `ml4.fit` would give it to the members."""

    cfg: Ml4Config
    folds: list[FoldRows]
    judged: Dataset
    final: FoldRows
    test: Columns


@dataclass(frozen=True)
class Predictions:
    out_of_fold: Floats
    test: Floats
    cpu_seconds: float


def cached(path: Path, compute: Callable[[], T]) -> T:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())


@lru_cache(1)
def encoded(task: Task) -> Encoded:
    return cached(accuracy.CACHE / "members" / task.key / "encoded.pickle", lambda: _encode(task))


def _encode(task: Task) -> Encoded:
    frame = task.read("train")
    cfg = resolve(frame, config(task).updated(training={"models": FAMILIES}))
    data = labelled(frame, cfg)
    rows = hold_out(data.isolation, cfg.split.holdout_fraction, data.left_out).fold.train
    recipe = plan_rows(data.take(rows), cfg)
    chain = Chain.of(recipe.global_steps())
    data = data.having(chain.fit_transform(data.columns))
    train = data.take(rows)
    folds = train.isolation.bag(cfg.training.num_bag_folds)
    final = encode_fold(data, recipe, None)
    test = chain.transform(frame_columns(task.read("test"), chain.inputs[0]))
    return Encoded(
        cfg,
        [encode_fold(train, recipe, fold) for fold in folds],
        train.having(train.columns.only([])).take(np.concatenate([f.valid for f in folds])),
        final,
        final.chain.transform(test),
    )


def predictions(task: Task, candidate: Candidate) -> Predictions:
    settings = json.dumps(vars(replace(candidate, name="", family=None)), sort_keys=True)
    name = hashlib.sha256(settings.encode()).hexdigest()[:12]
    return cached(
        accuracy.CACHE / "members" / task.key / f"{name}.pickle",
        lambda: _predict(encoded(task), candidate),
    )


def _predict(rows: Encoded, candidate: Candidate) -> Predictions:
    started, job = time.process_time(), Job(candidate, rows.cfg, seed=0)
    folds = []
    for seed, fold in enumerate(rows.folds):
        member, best = fit_member(fold, replace(job, seed=seed))
        folds.append(
            FoldResult(member.predict(fold.valid.columns), best, len(fold.train), 0, False)
        )
    rounds = final_rounds(folds, len(rows.final.train), rows.cfg, blended=True)
    test = fit_member(rows.final, replace(job, rounds=rounds))[0].predict(rows.test)
    out_of_fold = np.vstack([fold.predictions for fold in folds])
    return Predictions(out_of_fold, test, time.process_time() - started)


def blend_error(task: Task, members: list[Predictions]) -> float:
    """Weigh and calibrate the members as training does, and return the test error."""
    rows, out_of_fold = encoded(task), [member.out_of_fold for member in members]
    weights, labels = blend(out_of_fold, rows.judged, rows.cfg), task.read("test")[task.target]
    test = np.tensordot(weights, [member.test for member in members], axes=1)
    if not (classes := rows.final.recipe.classes):
        return task.error(labels, pd.Series(test[:, 0]))
    decision = fit_decision(np.tensordot(weights, out_of_fold, axes=1), rows.judged, rows.cfg)
    return task.error(labels, pd.DataFrame(decision.calibrate(test), columns=list(classes)))


def main(argv: list[str] | None = None) -> None:
    parser = accuracy.task_parser(__doc__)
    parser.add_argument("--members", type=yaml.safe_load, required=True)
    parser.add_argument("--blends", nargs="+", default=[], metavar="NAME+NAME")
    arguments = parser.parse_args(argv)
    asked = {"models": list(arguments.members), "hyperparameters": arguments.members}
    ratios: dict[str, dict[Task, float]] = {}
    for task in accuracy.chosen_tasks(arguments):
        stock = accuracy.outcome("stock", task).error
        with training_conditions(1):
            rows = encoded(task)
            candidates = roster(rows.cfg.updated(training=asked), rows.final.recipe)
            found = {c.name: predictions(task, c) for c in candidates if c.suits(rows.judged.y)}
        for trial in [*found, *arguments.blends]:
            members = [found[name] for name in trial.split("+") if name in found]
            ratios.setdefault(trial, {})[task] = blend_error(task, members) / stock
    tables = {trial: list(accuracy.by_table(found).values()) for trial, found in ratios.items()}
    print_table(
        ["Members", "Error, to stock's", "Worst table"],
        ([name, accuracy.mean_and_interval(found), max(found)] for name, found in tables.items()),
    )


if __name__ == "__main__":
    main()
