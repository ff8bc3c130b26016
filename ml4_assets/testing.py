"""What every step must do, whatever it computes. Ours are held to the same."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ml4_assets.archive import pack, unpack
from ml4_assets.columns import Column, Columns, Levels
from ml4_assets.columns.frames import frame_columns
from ml4_assets.columns.values import Raw, to_levels, to_numbers, to_times
from ml4_assets.errors import quoted
from ml4_assets.recipe import RecipeStep
from ml4_assets.splits import Isolation
from ml4_assets.steps.base import InnerFolds, Step, TargetAwareStep
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.contract import broken_promise
from ml4_assets.steps.registry import build, describe
from ml4_assets.steps.target import Target


def check_step(
    step: Step,
    table: pd.DataFrame | Columns,
    *,
    n_classes: int = 2,
    prepare: Callable[[Step], Step] = lambda step: step,
) -> None:
    """Raise `AssertionError`, naming the fault, unless a step is fit to be in a recipe.

    It must give the columns that it declares, survive a recipe and a saved model, take missing
    cells and tiny tables, give a row alone what it gives it in a batch, and never show a training
    row its own label.

    Parameters
    ----------
    step : Step
        Unfitted. It is copied, and stays so.
    table : DataFrame
        A hundred rows or so of its inputs. Numbers and times are told by their dtypes.
    n_classes : int
        Of the random labels that it is fitted on; 0 for a regression.
    prepare : callable
        Gives each new or loaded copy what a saved model does not hold.

    Examples
    --------
    >>> from ml4_assets.steps.encoders.label import LabelEncode
    >>> check_step(LabelEncode(columns=("shop",)), pd.DataFrame({"shop": ["north", "south"] * 50}))
    """
    if not isinstance(table, Columns):
        raw = frame_columns(table, step.input_names())
        table = Columns({name: _typed(cells) for name, cells in raw.items()}, raw.n_rows)
    trial = _Trial(step, table, n_classes, prepare)
    trial.survives_a_recipe()
    trial.replays()
    trial.takes_missing_cells_and_tiny_tables()
    if isinstance(step, TargetAwareStep):
        trial.is_blind_to_a_rows_own_label()


def random_labels(step: Step, n_rows: int, n_classes: int = 2) -> Target:
    """Draw the labels that `check_step` fits a step on.

    Parameters
    ----------
    step : Step
        If it has a field `n_classes`, that wins.
    n_rows, n_classes : int
        How many labels, and of how many classes; 0 for a regression.

    Returns
    -------
    Target
        The same at every call.

    Examples
    --------
    >>> from ml4_assets.steps.encoders.label import LabelEncode
    >>> len(random_labels(LabelEncode(columns=("shop",)), 100))
    100
    """
    rng, n_classes = np.random.default_rng(0), getattr(step, "n_classes", n_classes)
    values = rng.integers(n_classes, size=n_rows) if n_classes else rng.normal(size=n_rows)
    return Target(values.astype(float), n_classes)


@dataclass(frozen=True)
class _Trial:
    step: Step
    columns: Columns
    n_classes: int
    prepare: Callable[[Step], Step]

    def survives_a_recipe(self) -> None:
        step = self.step
        legal = step.leakage.legal_loci(step.kind)
        self._require(set(step.loci) <= set(legal), f"is {step.leakage.name}: it may run {legal}")
        planned = RecipeStep.model_validate_json(describe(step, "step").model_dump_json())
        self._require(build(planned) == step, "has fields that JSON does not give back")
        self._require(len(set(step.output_names())) == len(planned.outputs), "repeats a name")

    def replays(self) -> None:
        columns, step = self.columns, self._fit(self.columns)[0]
        served = self._apply(step, columns)
        self._same(self._apply(step, _afresh(columns)), served, "when the rows are read again")
        try:
            archive = pack(step)
        except TypeError as error:
            raise AssertionError(f"The step {step.kind} cannot be saved: {error}.") from error
        for copy in (self.prepare(unpack(archive)), pickle.loads(pickle.dumps(step))):
            self._same(self._apply(copy, _afresh(columns)), served, "once it is saved and loaded")
        shuffled = np.random.default_rng(0).permutation(columns.n_rows)
        subsets = [] if step.reads_history else [shuffled[:7], shuffled[:1]]
        for rows in (shuffled, *subsets, shuffled[:0]):
            scored = self._apply(step, _afresh(columns.take(rows)))
            self._same(scored, served.take(rows), "with the other rows of a batch")

    def takes_missing_cells_and_tiny_tables(self) -> None:
        blank = Columns({name: _blank(column) for name, column in self.columns.items()})
        for columns in (blank, self.columns.take(np.arange(2))):
            self._apply(self._fit(columns)[0], _afresh(self.columns))
        self._apply(self._fit(self.columns)[0], blank)

    def is_blind_to_a_rows_own_label(self) -> None:
        y = self._labels(self.columns.n_rows)
        before = self._fit(self.columns, y)[1]
        for row in np.arange(1, len(y), len(y) // 4 + 1)[:, np.newaxis]:
            changed = y.values.copy()
            changed[row] = (changed[row] + 1) % (y.n_classes or 100)
            after = self._fit(self.columns, Target(changed, y.n_classes))[1]
            self._same(after.take(row), before.take(row), "with a training row's own label")

    def _labels(self, n_rows: int) -> Target:
        return random_labels(self.step, n_rows, self.n_classes)

    def _fit(self, columns: Columns, y: Target | None = None) -> tuple[Step, Columns]:
        step = self.prepare(replace(self.step))  # type: ignore[type-var]
        inner = InnerFolds(Isolation(columns.n_rows).inner())
        trained = Chain((step,)).fit_transform(columns, y or self._labels(columns.n_rows), inner)
        produced = trained.only(name for name in step.output_names() if name in trained)
        return step, self._as_declared(step, produced)

    def _apply(self, step: Step, columns: Columns) -> Columns:
        produced = step.transform(columns.only(step.input_names()))
        return self._as_declared(step, Columns(produced, columns.n_rows))

    def _as_declared(self, step: Step, produced: Columns) -> Columns:
        fault = broken_promise(step, produced, produced.n_rows)
        self._require(fault is None, str(fault))
        return produced

    def _same(self, actual: Columns, expected: Columns, when: str) -> None:
        moved = [name for name in expected if not _alike(actual[name], expected[name])]
        self._require(not moved, f"gives {quoted(moved)} values that change {when}")

    def _require(self, holds: bool, fault: str) -> None:
        if not holds:
            raise AssertionError(f"The step {self.step.kind} {fault}.")


def _alike(actual: Column, expected: Column) -> bool:
    if isinstance(actual, Levels) or isinstance(expected, Levels):
        return list(to_levels(actual).strings()) == list(to_levels(expected).strings())
    if expected.dtype.kind == "M":
        return np.array_equal(actual, expected, equal_nan=True)
    return np.allclose(actual, expected, rtol=1e-7, atol=1e-7, equal_nan=True)


def _typed(cells: Raw) -> Column:
    if cells.dtype.kind == "M":
        return to_times(cells)
    return to_numbers(cells) if cells.dtype.kind in "biuf" else to_levels(cells)


def _afresh(columns: Columns) -> Columns:
    """The same rows as scoring would get them: factorised anew, sharing nothing with training."""
    return columns.updated(
        {name: Levels.of(c.strings()) for name, c in columns.items() if isinstance(c, Levels)}
    )


def _blank(column: Column) -> Column:
    if isinstance(column, Levels):
        return Levels.of([None] * len(column))
    return np.full_like(column, "NaT" if column.dtype.kind == "M" else np.nan)
