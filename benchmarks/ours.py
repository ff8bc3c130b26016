"""This product, as an entrant in the accuracy benchmark."""

import time
import warnings
from importlib import import_module

import ml4_assets as ml4
from benchmarks.peers import Outcome, cpu_clock
from benchmarks.tasks import Task


def config(task: Task, preset: str = "default", declare: bool = True) -> ml4.Ml4Config:
    """Name the target, time and group, and with ``declare`` every role that the peers are told."""
    data = {"target_column": task.target}
    if declare:
        told = {*task.categorical, *task.text, *task.dates, task.target, task.group_column}
        numbers = task.read("train").select_dtypes("number").columns
        data |= {
            "problem_type": task.problem,
            "num_features": [name for name in numbers if name not in told],
            "cat_features": task.categorical,
            "text_domain": task.text,
            "date_columns": task.dates,
            "date_formats": task.date_formats,
        }
        for name, domain in task.domains.items():
            data.setdefault(f"{domain}_domain", []).append(name)
    split = {"time_column": task.time_column, "group_column": task.group_column}
    return ml4.Ml4Config.preset(preset, data=data, split=split)


def ours(task: Task, *, preset: str = "default", declare: bool = True, **sections: dict) -> Outcome:
    train, test = task.read("train"), task.read("test")
    labels = test.pop(task.target)
    cfg = config(task, preset, declare).updated(training={"num_cpus": 1}).updated(**sections)
    # No system is charged for its imports.
    for module in (
        "pipeline.fit",
        "pipeline.work",
        "training.train",
        "training.families.gbm",
        "training.families.cat",
    ):
        import_module(f"ml4_assets.{module}")
    started = time.process_time()
    with warnings.catch_warnings(action="ignore", category=ml4.Ml4Warning), cpu_clock():
        model = ml4.fit(train, cfg)
    spent = time.process_time() - started
    predicted = model.predict(test) if task.problem == "regression" else model.predict_proba(test)
    reported = task.as_error(model.measures["holdout"][task.metric])
    return Outcome(task.error(labels, predicted), reported, spent, bool(model.settings.cut_short))
