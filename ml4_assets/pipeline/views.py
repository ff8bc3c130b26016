"""Each stage's value as the rows that SQL sees."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ml4_assets.evaluation.measures import Measures
from ml4_assets.model import Model
from ml4_assets.planning.mining import Mined
from ml4_assets.planning.selection import Selection
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.splits.holdout import Holdout


def holdout_split(holdout: Holdout) -> pd.DataFrame:
    sides = [holdout.fold.train, holdout.fold.valid]
    side = pd.Categorical.from_codes(np.repeat([0, 1], list(map(len, sides))), ["train", "holdout"])
    return pd.DataFrame({"labelled_row": np.concatenate(sides), "side": side})


def selection_survivors(selection: Selection) -> pd.DataFrame:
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


def tgi_pairs(mined: Mined) -> pd.DataFrame:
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


def recipe(planned: FeatureRecipe) -> pd.DataFrame:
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


def model(fitted: Model) -> pd.DataFrame:
    return _table(
        [(s.name, s.weight, s.score, s.rounds) for s in fitted.settings.standings],
        member="string",
        weight="float64",
        optimistic_bag_score="float64",
        rounds="Int64",
    ).assign(fingerprint=fitted.recipe.fingerprint)


def measures(document: Measures) -> pd.DataFrame:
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
