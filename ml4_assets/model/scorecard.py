"""A scorecard's logistic model as points that can be added up by hand."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from ml4_assets.columns import Columns, Floats
from ml4_assets.errors import InputError
from ml4_assets.model.decision import Decision
from ml4_assets.model.member import Member
from ml4_assets.model.scorers import Linear
from ml4_assets.recipe import Output
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.encoders.coarse_class import CoarseClass
from ml4_assets.steps.encoders.target_encode import TargetEncode


def points_table(
    members: Sequence[Member],
    chain: Chain,
    decision: Decision,
    base_score: float,
    base_odds: float,
    pdo: float,
) -> pd.DataFrame:
    """Return `column`, `band`, `woe` and `points`, for the base and for every band.

    A row's score is the base plus one band of each column. At ``base_score`` the calibrated odds
    against the positive class are ``base_odds`` to 1, and they double every ``pdo`` points.
    A regression's points are in the target's units, and add up to the prediction.
    """
    if base_odds <= 0 or pdo <= 0:
        raise InputError(f"base_odds and pdo must be positive, not {base_odds} and {pdo}.")
    member = _only_member(members)
    neutral = _raw_scores(member, "", np.zeros(1))[0]
    scale, base = 1.0, neutral + member.target_origin
    if member.n_classes:
        per_log_odds = -pdo / math.log(2)
        calibrated = decision.sharpness * neutral + decision.offsets[-1] - decision.offsets[0]
        scale = per_log_odds * decision.sharpness
        base = base_score + per_log_odds * (calibrated + math.log(base_odds))
    rows = [("(base)", "", math.nan, base)]
    renamed = {own: name for step in chain.steps for own, name in step.renamed_.items()}
    for output, bands, woe in sorted(_bands(chain), key=lambda found: found[0].sources):
        feature = renamed.get(output.name, output.name)
        points = scale * (_raw_scores(member, feature, woe) - neutral) + 0.0
        rows += zip(output.sources * len(bands), bands, woe, points, strict=True)
    return pd.DataFrame(rows, columns=["column", "band", "woe", "points"])


def _only_member(members: Sequence[Member]) -> Member:
    if members[0].n_classes > 2:
        raise InputError(
            "Three or more classes have no single score to give points for. Use `reasons`, or "
            "train a scorecard on one class against the rest."
        )
    if len(members) > 1:
        raise InputError(
            f"The model blends {len(members)} logistic fits, and a blend is not a sum of points. "
            "Train with one set of LR hyperparameters."
        )
    return members[0]


def _raw_scores(member: Member, feature: str, woe: Floats) -> Floats:
    """Score rows that hold these weights in one feature, and no evidence in the others."""
    cells = {name: woe if name == feature else np.zeros(len(woe)) for name in member.features}
    columns = Columns(cells, len(woe))
    if isinstance(member.scorer, Linear):
        return np.asarray(member.scorer.contributions(member.matrix(columns)).sum(axis=(1, 2)))
    constant = member.predict(columns)  # no column varied
    return np.asarray(
        np.log(constant[:, 1] / constant[:, 0])
        if member.n_classes
        else constant[:, 0] - member.target_origin
    )


def _bands(chain: Chain) -> Iterator[tuple[Output, list[str], Floats]]:
    for step in chain.steps:
        if isinstance(step, CoarseClass):
            for output in step.outputs():
                edges = step.edges_[output.name]
                ends = [
                    repr(end).removesuffix(".0") for end in (-math.inf, *edges.tolist(), math.inf)
                ]
                ranges = [f"({low}, {high}]" for low, high in pairwise(ends)]
                yield output, [*ranges, "(missing)"], step.woe_[output.name]
        elif isinstance(step, TargetEncode):
            for output in step.outputs():
                vocabulary, (woe,) = step.tables_[output.sources[0]]
                order = np.argsort(vocabulary.keys)
                bands = [*vocabulary.keys[order], "(missing)", "(other)"]
                yield output, bands, woe[[*order, vocabulary.missing, vocabulary.unseen]]
