"""Sum the members' contributions back to the user's own columns."""

from collections.abc import Iterable

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints
from ml4_assets.errors import InputError
from ml4_assets.model.member import Member
from ml4_assets.recipe import FeatureRecipe

# Contributions are rows by slots by columns, so rows are taken a few at a time.
_CHUNK_ROWS = 2_000


def contributions(
    blend: Iterable[tuple[Member, float]], recipe: FeatureRecipe, columns: Columns, explained: Ints
) -> Floats:
    """Return rows by roots, the base value last, averaged with the blend's weights.

    ``columns`` are engineered, and ``explained`` holds the class to explain in each row.
    """
    table, total = np.zeros((columns.n_rows, len(recipe.roots) + 1)), 0.0
    for member, weight in blend:
        shares = _shares(member, columns, explained)
        if shares is not None:
            table += weight * shares @ _credit(recipe, member)
            table[:, -1] += weight * member.target_origin
            total += weight
    if not total:
        raise InputError("Reasons need a tree or linear model. Add GBM or LR to training.models.")
    return table / total


def _shares(member: Member, columns: Columns, explained: Ints) -> Floats | None:
    matrix, parts = member.matrix(columns), []
    for start in range(0, len(matrix), _CHUNK_ROWS):
        shares = member.scorer.contributions(matrix[start : start + _CHUNK_ROWS])
        if shares is None:
            return None
        if member.n_classes:
            if len(member.seen) == 2:
                shares = np.concatenate([-shares, shares], axis=1)
            slots = np.searchsorted(member.seen, explained[start : start + _CHUNK_ROWS])
            parts.append(shares[np.arange(len(shares)), slots])
        else:
            parts.append(shares[:, 0])
    return np.vstack(parts)


def _credit(recipe: FeatureRecipe, member: Member) -> Floats:
    """Split each engineered column evenly among the raw columns that it comes from."""
    provenance, position = recipe.provenance, {n: i for i, n in enumerate(recipe.roots)}
    credit = np.zeros((len(member.features) + 1, len(position) + 1))
    for row, name in enumerate(member.features):
        credit[row, [position[root] for root in provenance[name]]] = 1 / len(provenance[name])
    credit[-1, -1] = 1
    return credit
