"""What drives a model: how its scores move when some raw columns are changed."""

from collections.abc import Collection, Iterator, Sequence
from typing import TypedDict

import numpy as np

from ml4_assets.columns import Column, Columns, Floats, Ints, Levels, is_missing
from ml4_assets.config.data import Label
from ml4_assets.evaluation.curves import traced_slots
from ml4_assets.evaluation.headline import skill_name
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.model import Model
from ml4_assets.model.metrics import METRICS
from ml4_assets.planning.dataset import Dataset

# Rows shuffled in all, over every column. Each column still gets the least number.
_BUDGET = 8_000
_LEAST_ROWS = 200
# A rise of fewer standard errors than this could be chance.
_CLEAR = 2
_MAIN_INPUTS, _AVERAGED_ROWS = 6, 80
_QUANTILES = np.linspace(0.03, 0.97, 11)
_MOST_LEVELS, _LEAST_ROWS_A_LEVEL = 8, 5
_NEAR_PERFECT = 0.99  # in ROC AUC, or R²
_ROWS, _MOST_COLUMNS = 2_000, 12
# Shuffled columns add noise, so the ones that are kept need not give quite the whole score.
_SLACK = 0.03


class Effect(TypedDict):
    """A partial dependence: the mean prediction if every row had each of some values."""

    column: str
    kind: str
    """`number`, `date` or `category`."""
    label: Label | None
    """The class whose probability is meant, or ``None`` for a regression."""
    values: list[float] | list[str]
    predictions: list[float]


def permutation_importance(model: Model, held_out: Dataset) -> tuple[dict[str, float], list[str]]:
    """Return each column's rise in log loss or RMSE, largest first, and those that are clear."""
    names = model.recipe.roots
    data = held_out.sample(max(_LEAST_ROWS, _BUDGET // (len(names) + 1)))
    rows = np.arange(len(data))
    shuffled = np.random.default_rng(model.config.training.seed).permutation(rows)
    changes = [(names[0], rows), *((name, shuffled) for name in names)]
    before, *after = (
        Scored(data, scores, model.decision) for scores in _scores_if(model, data, rows, changes)
    )
    rises, clear = {}, set()
    for name, scored in zip(names, after, strict=True):
        rises[name] = scored.value(before.loss) - before.value(before.loss)
        steps = scored.row_errors() - before.row_errors()
        if rises[name] > 0 and steps.mean() > _CLEAR * steps.std() / np.sqrt(len(steps)):
            clear.add(name)
    ranked = dict(sorted(rises.items(), key=lambda item: -item[1]))
    return ranked, [name for name in ranked if name in clear]


def effects(model: Model, held_out: Dataset, ranked: Sequence[str]) -> list[Effect]:
    """Trace the first few of these columns that take two values or more."""
    grids = {name: _grid(held_out.columns[name]) for name in ranked}
    main = [name for name, grid in grids.items() if len(grid) > 1][:_MAIN_INPUTS]
    rows = held_out.isolation.sample(_AVERAGED_ROWS)
    weights = None if held_out.weights is None else held_out.weights[rows]
    changes = [(name, np.full(len(rows), row)) for name in main for row in grids[name]]
    means = (np.average(s, 0, weights) for s in _scores_if(model, held_out, rows, changes))
    found = []
    for name in main:
        kind, values = _described(held_out.columns[name][grids[name]])
        table = np.array([next(means) for _ in values])
        found += [
            Effect(
                column=name,
                kind=kind,
                label=held_out.classes[slot] if held_out.classes else None,
                values=values,
                predictions=table[:, slot].tolist(),
            )
            for slot in traced_slots(held_out.y)
        ]
    return found


def _grid(column: Column) -> Ints:
    """Return a row for each value worth trying: quantiles, or the commonest levels."""
    if isinstance(column, Levels):
        counts = column.counts()
        common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        common = common[counts[common] >= _LEAST_ROWS_A_LEVEL]
        return np.array([np.argmax(column.codes == code) for code in common], dtype=int)
    present = np.flatnonzero(~is_missing(column))
    if not len(present):
        return present
    ordered = present[np.argsort(column[present], kind="stable")]
    rows = ordered[(_QUANTILES * len(ordered)).astype(int)]
    return np.asarray(rows[np.unique(column[rows], return_index=True)[1]])


def _described(values: Column) -> tuple[str, list[float] | list[str]]:
    if isinstance(values, Levels):
        return "category", values.strings().tolist()
    if values.dtype.kind == "M":
        return "date", values.astype("datetime64[s]").astype(str).tolist()
    return "number", values.astype(float).tolist()


def _scores_if(
    model: Model, data: Dataset, rows: Ints, changes: Sequence[tuple[str, Ints]]
) -> Iterator[Floats]:
    """Score ``rows`` once for each change: a column, and the rows to take its cells from."""
    # Copies of the rows share one call, unless they would see each other as history.
    width = 1 if model.reads_history else 50
    for start in range(0, len(changes), width):
        chunk = changes[start : start + width]
        stacked = {
            name: data.columns[name][
                np.concatenate([taken if changed == name else rows for changed, taken in chunk])
            ]
            for name in model.recipe.roots
        }
        yield from np.split(model.predict_columns(Columns(stacked)), len(chunk))


def fewest_columns(model: Model, holdout: Scored) -> list[str] | None:
    """Name the columns that keep a near-perfect score when all others are shuffled.

    The list is empty if it takes more than a dozen, and ``None`` if the score is not near perfect.
    """
    metric = METRICS[skill_name(holdout.data.classes)]
    if not holdout.value(metric) >= _NEAR_PERFECT:
        return None
    data = holdout.data.sample(_ROWS)
    order = np.random.default_rng(model.config.training.seed).permutation(len(data))
    shuffled = data.columns.only(model.input_names).take(order)

    def score(kept: Collection[str]) -> float:
        scores = model.predict_columns(shuffled.updated(data.columns.only(kept)))
        return Scored(data, scores, model.decision).value(metric)

    bar = score(model.input_names) - _SLACK
    columns = list(permutation_importance(model, data)[0])[:_MOST_COLUMNS]
    if not score(columns) >= bar:
        return []
    for name in reversed(columns.copy()):
        if score(rest := [other for other in columns if other != name]) >= bar:
            columns = rest
    return columns
