"""The contract of a step.

A step is a keyword-only dataclass. Its fields are the parameters that the recipe records; what it
learns goes in attributes that end in an underscore, as plain data that ``archive`` can store.
Heavy libraries are imported inside the methods that need them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import ClassVar, Self

import numpy as np

from ml4_assets.archive import extensible, stored
from ml4_assets.columns import Column, Columns, Floats, Ints, Matrix
from ml4_assets.recipe import Leakage, Locus, Output
from ml4_assets.splits import Fold
from ml4_assets.steps.target import Target

Produced = Mapping[str, Column]


def by_name(names: Iterable[str], block: Floats) -> Iterator[tuple[str, Floats]]:
    """Pair each name with its row of a block of outputs. Rows past the last name are left out."""
    # A strict zip would also run the array to its end, which triples the cost for one scored row.
    return zip(names, block, strict=False)


@stored("degradation")
@dataclass(frozen=True)
class Degradation:
    """A step's admission that it produced some columns, but not as specified."""

    kind: str
    cause: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class InnerFolds:
    """How a step must hold its own training rows out."""

    folds: list[Fold]
    isolated: bool = False
    """The run is grouped or forward, so even a label-free statistic must respect the folds."""


@extensible
class Step(ABC):
    kind: ClassVar[str]
    """Names it in recipes. A user's step goes by `package.module:Class` there instead."""
    leakage: ClassVar[Leakage]
    loci: ClassVar[tuple[Locus, ...]] = (Locus.GLOBAL,)
    reads_history: ClassVar[bool] = False
    """Whether a row's outputs may depend on earlier rows of its batch."""

    reads_tables: ClassVar[bool] = False
    """Whether it reads related tables. A run computes such outputs once, for every fold."""

    degradations_: tuple[Degradation, ...] = ()
    renamed_: Mapping[str, str] = MappingProxyType({})
    """The recipe's names for the outputs whose own names belong to other columns."""

    def __init_subclass__(cls) -> None:
        if not cls.__module__.startswith(f"{__package__}."):
            cls.kind = vars(cls).get("kind", cls.__name__)
        elif "kind" in vars(cls):
            stored(f"step:{cls.kind}")(cls)

    @abstractmethod
    def outputs(self) -> list[Output]:
        """Declare each output and its sources, from the parameters alone."""

    @abstractmethod
    def transform(self, columns: Columns) -> Produced:
        """Compute the outputs for any number of rows, without changing the step."""

    def output_names(self) -> list[str]:
        return [output.name for output in self.outputs()]

    def input_names(self) -> list[str]:
        return list(dict.fromkeys(name for output in self.outputs() for name in output.sources))

    def dropped_names(self) -> tuple[str, ...]:
        return ()

    def add_to(self, columns: dict[str, Column], produced: Produced) -> None:
        """Make ``columns`` those that the next step gets."""
        if self.renamed_:
            produced = {self.renamed_.get(name, name): cells for name, cells in produced.items()}
        columns.update(produced)
        for name in self.dropped_names():
            columns.pop(name, None)

    def added_to(self, columns: Columns, produced: Produced) -> Columns:
        self.add_to(cells := dict(columns.items()), produced)
        return Columns(cells, columns.n_rows)

    def degrade(self, cause: str, columns: Iterable[str] | None = None) -> None:
        """Enter on the ledger, while fitting, that outputs (by default all) fall short."""
        names = (self.renamed_.get(name, name) for name in columns or self.output_names())
        entry = Degradation(self.kind, cause, tuple(names))
        self.degradations_ = (*self.degradations_, entry)

    @cached_property
    def _output_names(self) -> list[str]:
        return [output.name for output in self.outputs()]

    def _cross_fit(
        self, columns: Columns, inner: InnerFolds, fit: Callable[[Self, Ints], None]
    ) -> dict[str, Floats]:
        """Compute each row's outputs from a copy of the step that was fitted without that row.

        A row that no fold covers stays missing: it is never encoded from itself.
        """
        produced = {name: np.full(columns.n_rows, np.nan) for name in self.output_names()}
        for fold in inner.folds:
            copy = replace(self)  # type: ignore[type-var]
            fit(copy, fold.train)
            for name, values in copy.transform(columns.take(fold.valid)).items():
                produced[name][fold.valid] = values
        if not inner.folds:
            self.degrade("too few rows, groups or times to hold any out, so training saw no values")
        return produced


class LabelFreeStep(Step):
    """A step that never receives the target. Subclass it as a dataclass, with a `leakage`.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from ml4_assets.testing import check_step
    >>> @dataclass(kw_only=True)
    ... class Cents(LabelFreeStep):
    ...     leakage = Leakage.ROW_LOCAL
    ...     def outputs(self):
    ...         return [Output(name="cents", sources=("price",))]
    ...     def transform(self, columns):
    ...         return {"cents": columns["price"] % 1}
    >>> check_step(Cents(), pd.DataFrame({"price": np.arange(100.0)}))
    """

    def fit(self, columns: Columns) -> None:
        """Learn from the training rows. A row-local step has nothing to learn."""

    def fit_transform(self, columns: Columns) -> Produced:
        self.fit(columns)
        return self.transform(columns)


class AggregateStep(Step):
    """A label-free summary of other rows. Label-free is not future-free, so it is fold-local.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from ml4_assets.testing import check_step
    >>> @dataclass(kw_only=True)
    ... class Rank(AggregateStep):
    ...     def outputs(self):
    ...         return [Output(name="rank", sources=("price",))]
    ...     def fit(self, columns):
    ...         self.prices_ = np.sort(columns["price"])
    ...     def transform(self, columns):
    ...         return {"rank": self.prices_.searchsorted(columns["price"]) / len(self.prices_)}
    >>> check_step(Rank(), pd.DataFrame({"price": np.arange(100.0)}))
    """

    leakage = Leakage.UNSUPERVISED_FITTED
    loci = (Locus.FOLD_LOCAL,)

    @abstractmethod
    def fit(self, columns: Columns) -> None: ...

    def fit_transform(self, columns: Columns, inner: InnerFolds) -> Produced:
        self.fit(columns)
        if not inner.isolated:
            return self.transform(columns)
        return self._cross_fit(columns, inner, lambda step, rows: step.fit(columns.take(rows)))


class TargetAwareStep(Step):
    """A statistic of the target. Training rows get it from copies fitted on other rows.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from ml4_assets.testing import check_step
    >>> @dataclass(kw_only=True)
    ... class Expected(TargetAwareStep):
    ...     def outputs(self):
    ...         return [Output(name="expected", sources=("price",))]
    ...     def fit(self, columns, y):
    ...         self.rate_ = float(y.values.mean())
    ...     def transform(self, columns):
    ...         return {"expected": columns["price"] * self.rate_}
    >>> check_step(Expected(), pd.DataFrame({"price": np.arange(100.0)}))
    """

    leakage = Leakage.TARGET_AWARE_STAT
    loci = (Locus.FOLD_LOCAL,)

    @abstractmethod
    def fit(self, columns: Columns, y: Target) -> None: ...

    def fit_transform(self, columns: Columns, y: Target, inner: InnerFolds) -> Produced:
        """Fit on all rows, but encode those rows out of fold: not ``fit`` then ``transform``."""
        self.fit(columns, y)
        return self._cross_fit(
            columns, inner, lambda step, rows: step.fit(columns.take(rows), y[rows])
        )


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """What one model is fitted on."""

    matrix: Matrix
    y: Target
    weights: Floats | None = None
    codes: tuple[int, ...] = ()
    """The positions of the columns that hold category codes."""


class SamplingStep(Step):
    """Changes the rows that a model is fitted on, after every column has been computed."""

    leakage = Leakage.SAMPLE_ALTERING
    loci = (Locus.FOLD_LOCAL,)

    def outputs(self) -> list[Output]:
        return []

    def transform(self, columns: Columns) -> Produced:
        return {}

    @abstractmethod
    def resample(self, rows: TrainingRows) -> TrainingRows: ...
