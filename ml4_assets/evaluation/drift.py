"""Whether later rows, and the model's results on them, are still as they were in training."""

import math
from dataclasses import replace

import pandas as pd

from ml4_assets.columns.frames import frame_columns
from ml4_assets.errors import TooFewRowsError, quoted
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model import Model
from ml4_assets.model.metrics import METRICS
from ml4_assets.model.profile import stability
from ml4_assets.planning.labelled import labelled

MIN_ROWS = 50


def column_drift(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    """Return each input's population stability index and its share of importance, worst first."""
    typed = model.root_columns(frame_columns(frame, model.input_names))
    found = stability(model.profiles, typed, model.measures.get("importance", {}))
    rows = [(name, *figures) for name, figures in found.items()]
    return pd.DataFrame(rows, columns=["column_name", "psi", "weight"])


def drift(model: Model, frame: pd.DataFrame) -> Verdict:
    """Judge the stability index, and pass on what scoring says of single columns."""
    verdict = _stable(model, frame)
    changes = model.intake.examine(frame_columns(frame, model.input_names))[1]
    if verdict.failed or not changes:
        return verdict
    message = " ".join([*(change.message for change in changes), verdict.message])
    return replace(verdict, message=message, columns=tuple(c.column for c in changes), warning=True)


def _stable(model: Model, frame: pd.DataFrame) -> Verdict:
    if len(frame) < MIN_ROWS:
        return Verdict.not_run("drift", "There are too few rows to tell.")
    table, limit = column_drift(model, frame), model.config.checks.max_drift
    index = float(table["psi"] @ table["weight"])
    message = f"The stability index, weighted by importance, is {index:.3f}; the limit is {limit}."
    if index <= limit:
        return Verdict("drift", True, message)
    moved = tuple(table.loc[(table["psi"] > limit) & (table["weight"] > 0), "column_name"])
    remedy = f"{quoted(moved)} changed most. Check where it comes from, or retrain."
    return Verdict("drift", False, f"{message} {remedy}", moved)


def score_labelled(model: Model, frame: pd.DataFrame) -> Scored | None:
    """Score the rows whose labels are final, if there are any."""
    try:
        data = labelled(frame, model.config, classes=model.recipe.classes)
    except TooFewRowsError:
        return None
    scores = model.predict_columns(frame_columns(frame, model.input_names))
    return Scored(data, scores[data.origin], model.decision)


def performance_decay(model: Model, scored: Scored | None) -> Verdict:
    """Fail when the error has grown past the tolerance, by more than these rows' own noise."""
    name, measures = model.measures["eval_metric"], model.measures
    now = math.nan if scored is None else scored.value(METRICS[name])
    if scored is None or len(scored.data) < MIN_ROWS or math.isnan(now):
        return Verdict.not_run("performance_decay", "There are too few final labels to tell.")
    if name not in measures["holdout"]:
        return Verdict.not_run("performance_decay", f"The holdout gave no {name} to compare with.")
    then, reach = measures["holdout"][name], scored.intervals().get(name, {})
    if METRICS[name].higher_is_better:
        before, at_best = 1 - then, 1 - reach.get("high", now)
    else:
        before, at_best = then, reach.get("low", now)
    message = f"{name} is {now:.4g} on these rows, and was {then:.4g} on the holdout."
    if at_best <= before * (1 + model.config.checks.max_decay):
        return Verdict("performance_decay", True, message)
    return Verdict("performance_decay", False, f"{message} Look at drift, and retrain.")
