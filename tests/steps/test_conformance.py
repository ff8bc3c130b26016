"""What every step kind must do, whatever it computes."""

import pickle
import pkgutil
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from ml4_assets.archive import pack, unpack
from ml4_assets.columns import Columns, Levels
from ml4_assets.recipe import Kind, RecipeStep
from ml4_assets.splits import Isolation
from ml4_assets.steps.base import InnerFolds, TargetAwareStep
from ml4_assets.steps.chain import Chain
from ml4_assets.steps.registry import build, describe, registry
from ml4_assets.steps.target import Target
from tests.steps import examples

EXAMPLES = [
    example
    for module in pkgutil.iter_modules(examples.__path__)
    for example in import_module(f"{examples.__name__}.{module.name}").EXAMPLES
]


def each(chosen):
    return pytest.mark.parametrize("example", chosen, ids=lambda example: example.step.kind)


def labels(step, n_rows):
    rng, n_classes = np.random.default_rng(0), getattr(step, "n_classes", 2)
    values = rng.integers(n_classes, size=n_rows) if n_classes else rng.normal(size=n_rows)
    return Target(values.astype(float), n_classes)


def ready(step, example):
    return step.reading(example.tables) if example.tables else step


def fit(example, columns=None, y=None):
    columns = example.columns if columns is None else columns
    chain = Chain((ready(replace(example.step), example),))
    inner = InnerFolds(Isolation(columns.n_rows).inner())
    trained = chain.fit_transform(columns, y or labels(example.step, columns.n_rows), inner)
    return chain.steps[0], trained.only(example.step.output_names())


def apply(step, columns):
    return Columns(step.transform(columns.only(step.input_names())), columns.n_rows)


def afresh(columns):
    """The same rows as scoring would get them: factorised anew, sharing nothing with training."""
    return columns.updated(
        {name: Levels.of(c.strings()) for name, c in columns.items() if isinstance(c, Levels)}
    )


def blanked(columns):
    def blank(column):
        if isinstance(column, Levels):
            return Levels.of([None] * len(column))
        return np.full_like(column, "NaT" if column.dtype.kind == "M" else np.nan)

    return Columns({name: blank(column) for name, column in columns.items()})


def assert_same(actual, expected):
    assert set(actual) == set(expected)
    for name, column in expected.items():
        if isinstance(column, Levels):
            assert list(actual[name].strings()) == list(column.strings()), name
        elif column.dtype.kind == "M":
            np.testing.assert_array_equal(actual[name], column, err_msg=name)
        else:
            np.testing.assert_allclose(actual[name], column, rtol=1e-7, atol=1e-7, err_msg=name)


def assert_as_declared(step, produced):
    assert set(produced) == set(step.output_names())
    for output in step.outputs():
        column = produced[output.name]
        assert len(column) == produced.n_rows
        if output.kind in (Kind.CATEGORY, Kind.TEXT):
            assert all(isinstance(value, str) for value in column.values)
            assert len(set(column.values)) == len(column.values)
        elif output.kind is Kind.TIME:
            assert column.dtype == "datetime64[us]"
        else:
            assert column.dtype == np.float64
            assert not np.isinf(column).any()


def test_every_kind_has_an_example():
    assert {example.step.kind for example in EXAMPLES} == set(registry())


@each(EXAMPLES)
def test_survives_the_recipe(example):
    planned = RecipeStep.model_validate_json(describe(example.step, "step").model_dump_json())
    assert build(planned) == example.step
    assert len(set(example.step.output_names())) == len(planned.outputs)
    assert set(example.step.loci) <= set(example.step.leakage.legal_loci(example.step.kind))


@each(EXAMPLES)
def test_replays_what_it_declares(example):
    registry()
    step, trained = fit(example)
    served = apply(step, example.columns)
    assert_as_declared(step, trained)
    assert_as_declared(step, served)
    assert_same(apply(step, afresh(example.columns)), served)
    for copy in (ready(unpack(pack(step)), example), pickle.loads(pickle.dumps(step))):
        assert_same(apply(copy, afresh(example.columns)), served)

    shuffled = np.random.default_rng(0).permutation(example.columns.n_rows)
    subsets = [] if step.reads_history else [shuffled[:7], shuffled[:1]]
    for rows in (shuffled, shuffled[:0], *subsets):
        assert_same(apply(step, afresh(example.columns.take(rows))), served.take(rows))


@each(EXAMPLES)
def test_missing_cells_and_tiny_tables_raise_nothing(example):
    for columns in (blanked(example.columns), example.columns.take(np.arange(2))):
        step, trained = fit(example, columns)
        assert_as_declared(step, trained)
        assert_as_declared(step, apply(step, afresh(example.columns)))
    assert_as_declared(step, apply(fit(example)[0], blanked(example.columns)))


@each([example for example in EXAMPLES if isinstance(example.step, TargetAwareStep)])
def test_a_training_row_is_blind_to_its_own_label(example):
    y, row = labels(example.step, example.columns.n_rows), np.array([1])
    changed = y.values.copy()
    changed[row] = (changed[row] + 1) % (y.n_classes or 100)
    before, after = fit(example, y=y)[1], fit(example, y=Target(changed, y.n_classes))[1]
    assert_same(after.take(row), before.take(row))
