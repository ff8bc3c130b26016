"""Sum the members' contributions back to the user's own columns."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints, Matrix
from ml4_assets.errors import InputError
from ml4_assets.model.decision import FLOOR
from ml4_assets.model.member import Member
from ml4_assets.recipe import FeatureRecipe
from ml4_assets.steps.threads import in_blocks

# Contributions are rows by slots by columns, so rows are taken a few at a time.
_CHUNK_ROWS = 1_024


def contributions(
    blend: Iterable[tuple[Member, float]], recipe: FeatureRecipe, columns: Columns, explained: Ints
) -> Floats:
    """Return rows by roots, the base value last, averaged with the blend's weights.

    ``columns`` are engineered, and ``explained`` holds the class to explain in each row.
    """
    credited = [(member, weight, _credit(recipe, member)) for member, weight in blend]

    def block(rows: slice) -> Floats:
        some, total = columns.take(rows), 0.0
        table = np.zeros((some.n_rows, len(recipe.roots) + 1))
        for member, weight, credit in credited:
            if (shares := _shares(member, some, explained[rows], credit)) is not None:
                table += weight * shares @ credit
                table[:, -1] += weight * member.target_origin
                total += weight
        if not total:
            raise InputError(
                "Reasons need a tree or linear model. Add GBM or LR to training.models."
            )
        return table / total

    columns = columns.only({name for member, *_ in credited for name in member.features})
    return in_blocks(block, columns.n_rows, _CHUNK_ROWS)


def _shares(member: Member, columns: Columns, explained: Ints, credit: Floats) -> Floats | None:
    rows = member.matrix(columns)
    shares = member.scorer.contributions(rows)
    if shares is None and member.scaler is not None:
        shares = _column_by_column(member, rows, credit)
    if shares is None or not member.n_classes:
        return None if shares is None else shares[:, 0]
    if len(member.seen) == 2:
        shares = np.concatenate([-shares, shares], axis=1)
    return shares[np.arange(len(shares)), np.searchsorted(member.seen, explained)]


def _column_by_column(member: Member, matrix: Matrix, credit: Floats) -> Floats:
    """Explain any scorer of centred columns: go from the average row to each row's own values.

    Those that have the same ``credit``, such as a category's indicators, change together. The
    groups change one at a time, in their order and then against it. That gives Shapley's values
    where they interact no more than in pairs.
    """

    def raw(rows: Matrix) -> Floats:
        scores = member.scorer.predict(rows)
        if not member.n_classes:
            return scores
        logs = np.log(np.maximum(scores, FLOOR))
        if scores.shape[1] == 1:
            return np.asarray(logs - np.log(np.maximum(1 - scores, FLOOR)))
        return np.asarray(logs - logs.mean(axis=1, keepdims=True))

    groups, base = defaultdict(list), raw(np.zeros_like(matrix[:1]))
    for column, roots in enumerate(credit[:-1]):
        groups[roots.tobytes()].append(column)
    shares = np.zeros((len(matrix), base.shape[1], len(credit)))
    shares[..., -1] = base
    for order in (groups.values(), reversed(groups.values())):
        rows, before = np.zeros_like(matrix), base
        for group in order:
            rows[:, group] = matrix[:, group]
            after = raw(rows)
            shares[..., group[0]] += (after - before) / 2
            before = after
    return shares


def _credit(recipe: FeatureRecipe, member: Member) -> Floats:
    """Split each engineered column evenly among the raw columns that it comes from."""
    provenance, position = recipe.provenance, {n: i for i, n in enumerate(recipe.roots)}
    credit = np.zeros((len(member.features) + 1, len(position) + 1))
    for row, name in enumerate(member.features):
        credit[row, [position[root] for root in provenance[name]]] = 1 / len(provenance[name])
    credit[-1, -1] = 1
    return credit
