"""What each stage computes, and its value as the rows that SQL sees."""

import json
import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.archive import pack, unpack
from ml4_assets.evaluation import checks, related
from ml4_assets.evaluation.measures import Measures, measure
from ml4_assets.evaluation.verdict import Verdict
from ml4_assets.model import Model
from ml4_assets.model.metrics import metric_name
from ml4_assets.pipeline.asset import Stage
from ml4_assets.pipeline.run import Run
from ml4_assets.planning.labelled import row_times
from ml4_assets.planning.mining import Mined
from ml4_assets.planning.planner import mine_pairs, plan_recipe
from ml4_assets.planning.related.search import select_related
from ml4_assets.planning.selection import Selection, select
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.splits.holdout import Holdout, hold_out
from ml4_assets.steps.history.temporal_lags import StaleHistoryWarning
from ml4_assets.steps.related.lookups import lookups_of


def holdout_split(run: Run) -> Holdout:
    metric_name(run.cfg)  # refuses a metric that does not suit the target, before any work
    return hold_out(run.data.isolation, run.cfg.split.holdout_fraction, run.data.left_out)


def selection_survivors(run: Run) -> Selection:
    if run.cfg.related.links:
        return select_related(run.train, run.cfg, run.database)
    return select(run.train, run.cfg)


def related_leak(run: Run, selection: Selection) -> Verdict:
    """Look for the label among the features of related tables, as among the rows' own columns."""
    data = run.described_by(selection.lookups)
    found = [name for name in selection.survivors if name not in run.cfg.input_columns()]
    verdict = checks.target_leak(data.having(data.columns.only(found)), run.cfg)
    remedy = verdict.message.replace("data.drop_columns (--drop)", "its table's drop_columns")
    return replace(verdict, message=remedy)


def future_blindness(run: Run, planned: FeatureRecipe) -> Verdict:
    return related.future_blindness(run.train, lookups_of(planned), run.database, run.cfg)


def tgi_pairs(run: Run, selection: Selection) -> Mined:
    return mine_pairs(run.train, run.cfg, selection)


def recipe(run: Run, selection: Selection, mined: Mined) -> FeatureRecipe:
    return plan_recipe(run.train, run.cfg, selection, mined)


def plan(run: Run, stages: Sequence[Stage[Any]]) -> dict[str, Any]:
    """Return what the stages after the split compute: each window makes a split of its own."""
    for stage in stages:
        run.results[stage.name] = stage.compute(run)
    return {stage.name: stage.of(run) for stage in stages[1:]}


def evaluation_model(run: Run, holdout: Holdout, planned: FeatureRecipe) -> Model:
    from ml4_assets.training.train import train

    model = train(run.train, planned, run.cfg, spent=time.monotonic() - run.started)
    times = run.data.isolation.times
    if times is None or not model.reads_history:
        return model
    cut = times[holdout.fold.valid].min()
    return _knowing(model, run.frame[row_times(run.frame, run.cfg) < cut])


def measures(run: Run, model: Model, holdout: Holdout, selection: Selection) -> Measures:
    # Importance scores samples of the holdout, which may begin late.
    with warnings.catch_warnings(action="ignore", category=StaleHistoryWarning):
        return measure(run.with_tables(model), run.data, holdout, selection)


def predictor(run: Run, planned: FeatureRecipe, evaluated: Model, measured: Measures) -> Model:
    from ml4_assets.training.train import train

    model = train(run.data, planned, run.cfg, evaluated.settings)
    model = replace(model, profiles=model.profiles | related.profiles(run.data, planned, run.cfg))
    return decided(run, _knowing(model, run.frame), measured)


def decided(run: Run, model: Model, measured: Measures | None = None) -> Model:
    """Give a fitted model the threshold and coverage that the run asks for, and its measures."""
    return replace(model, config=run.cfg, measures=measured or {}).with_decision()


def replay(run: Run, model: Model) -> Verdict:
    with warnings.catch_warnings(action="ignore", category=StaleHistoryWarning):
        loaded = run.with_tables(unpack(pack(model)))
        return checks.replay(run.with_tables(model), loaded, run.data)


def _knowing(model: Model, frame: pd.DataFrame) -> Model:
    """Rows whose labels are not final are not learned from, but are still an entity's past."""
    if not model.reads_history:
        return model
    return model.with_history(frame.drop(columns=model.config.target))


def holdout_rows(holdout: Holdout) -> pd.DataFrame:
    sides = [holdout.fold.train, holdout.fold.valid]
    side = pd.Categorical.from_codes(np.repeat([0, 1], list(map(len, sides))), ["train", "holdout"])
    return pd.DataFrame({"labelled_row": np.concatenate(sides), "side": side})


def selection_rows(selection: Selection) -> pd.DataFrame:
    ranks, losses = (
        {n: i + 1 for i, n in enumerate(selection.ranking)},
        selection.noise_losses or {},
    )
    return _table(
        [
            (n, n in selection.survivors, selection.dropped.get(n), ranks.get(n), losses.get(n, 0))
            for n in sorted([*selection.survivors, *selection.dropped])
        ],
        column_name="string",
        kept="bool",
        reason="string",
        rank="Int64",
        noise_losses="int64",
    )


def pair_rows(mined: Mined) -> pd.DataFrame:
    def features(pair: tuple[str, str]) -> str | None:
        return ", ".join(c.name for c in mined.chosen if c.pair == pair) or None

    return _table(
        [(*p, mined.scores[p], features(p), mined.refused.get(p)) for p in mined.considered],
        left_column="string",
        right_column="string",
        score="float64",
        features="string",
        refused="string",
    )


def recipe_rows(planned: FeatureRecipe) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "position": position,
            "step_id": step.step_id,
            "kind": step.kind,
            "leakage": step.leakage.name,
            "locus": step.locus.name,
            "families": ", ".join(step.families),
            "inputs": json.dumps(step.inputs, ensure_ascii=False),
            "outputs": json.dumps([output.name for output in step.outputs], ensure_ascii=False),
            "params": json.dumps(step.params, ensure_ascii=False),
            "rationale": step.rationale,
        }
        for position, step in enumerate(planned.steps)
    ).assign(fingerprint=planned.fingerprint)


def model_rows(fitted: Model) -> pd.DataFrame:
    return _table(
        [(s.name, s.weight, s.score, s.rounds) for s in fitted.settings.standings],
        member="string",
        weight="float64",
        optimistic_bag_score="float64",
        rounds="Int64",
    ).assign(fingerprint=fitted.recipe.fingerprint)


def measure_rows(document: Measures) -> pd.DataFrame:
    board = {line["model"]: line for line in document["leaderboard"]}
    figures = list(_figures({**document, "leaderboard": board}))
    return _table(figures, name="string", value="float64")


def _figures(node: dict[str, object], prefix: str = "") -> Iterator[tuple[str, float]]:
    for key, value in node.items():
        if isinstance(value, dict):
            yield from _figures(value, f"{prefix}{key}.")
        elif isinstance(value, int | float):
            yield f"{prefix}{key}", float(value)


def _table(rows: Sequence[tuple[object, ...]], **dtypes: str) -> pd.DataFrame:
    """Fix the dtypes, so that a view has one schema even over partitions with no rows."""
    return pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes)
