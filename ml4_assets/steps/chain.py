"""Steps in order, each reading what the earlier ones produced."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from ml4_assets.archive import stored
from ml4_assets.columns import Columns
from ml4_assets.recipe import RecipeStep
from ml4_assets.steps.base import (
    AggregateStep,
    Degradation,
    InnerFolds,
    LabelFreeStep,
    SamplingStep,
    Step,
    TargetAwareStep,
    TrainingRows,
)
from ml4_assets.steps.registry import build
from ml4_assets.steps.target import Target


@stored("chain")
@dataclass(frozen=True, eq=False)
class Chain:
    steps: tuple[Step, ...]

    @classmethod
    def of(cls, planned: Iterable[RecipeStep]) -> Self:
        return cls(tuple(map(build, planned)))

    def fit_transform(
        self, columns: Columns, y: Target | None = None, inner: InnerFolds | None = None
    ) -> Columns:
        """Fit each step and return the training rows' columns. A GLOBAL chain is given no ``y``."""
        for step, inputs in zip(self.steps, self.inputs, strict=True):
            if step.reads_tables and _has_run(step, columns):
                continue
            given = columns.only(inputs)
            match step:
                case LabelFreeStep():
                    produced = step.fit_transform(given)
                case AggregateStep() if inner is not None:
                    produced = step.fit_transform(given, inner)
                case TargetAwareStep() if inner is not None and y is not None:
                    produced = step.fit_transform(given, y, inner)
                case SamplingStep():
                    continue
                case _:
                    raise TypeError(
                        f"{step.kind} is fold-local and cannot be fitted outside a fold"
                    )
            columns = step.added_to(columns, produced)
        return columns

    def transform(self, columns: Columns) -> Columns:
        # The first step is given the caller's kind of `Columns`, which may tell it they are typed.
        cells, kind, n_rows = dict(columns.items()), type(columns), columns.n_rows
        for step, inputs in zip(self.steps, self.inputs, strict=True):
            if not (step.reads_tables and _has_run(step, cells)):
                given, kind = kind({name: cells[name] for name in inputs}, n_rows), Columns
                step.add_to(cells, step.transform(given))
        return kind(cells, n_rows)

    def resample(self, rows: TrainingRows) -> TrainingRows:
        for step in self.steps:
            if isinstance(step, SamplingStep):
                rows = step.resample(rows)
        return rows

    def degradations(self) -> list[Degradation]:
        return [entry for step in self.steps for entry in step.degradations_]

    @cached_property
    def inputs(self) -> list[list[str]]:
        """The columns that each step is given: it sees no others."""
        return [step.input_names() for step in self.steps]


def _has_run(step: Step, columns: Container[str]) -> bool:
    return all(map(columns.__contains__, step._output_names))
