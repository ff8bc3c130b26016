"""Every step kind passes `check_step`, and `check_step` catches each kind of fault."""

import pkgutil
from dataclasses import asdict, dataclass
from importlib import import_module

import numpy as np
import pytest

from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep
from ml4_assets.steps.registry import registry
from ml4_assets.testing import check_step
from tests.faults import SelfEncoding
from tests.steps import examples

EXAMPLES = [
    example
    for module in pkgutil.iter_modules(examples.__path__)
    for example in import_module(f"{examples.__name__}.{module.name}").EXAMPLES
]


def test_every_kind_has_an_example():
    assert {example.step.kind for example in EXAMPLES} == set(registry())


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.step.kind)
def test_conforms(example):
    def prepare(step):
        return step.reading(example.tables) if example.tables else step

    check_step(example.step, example.columns, prepare=prepare)


@dataclass(kw_only=True)
class Faulty(LabelFreeStep):
    leakage = Leakage.UNSUPERVISED_FITTED

    fault: str

    def outputs(self):
        return [Output(name="made", sources=("price",))]

    def fit(self, columns):
        self.kept_ = {1} if self.fault == "set" else 1
        self._shift = 1.0

    def transform(self, columns):
        price = columns["price"]
        made = {
            "integers": lambda: np.zeros(len(price), dtype=int),
            "infinity": lambda: np.where(np.isnan(price), np.inf, price),
            "short": lambda: price[1:],
            "batch": lambda: price - np.nansum(price),
            "private": lambda: price + getattr(self, "_shift", 0),
        }.get(self.fault, lambda: price)()
        return {"other" if self.fault == "name" else "made": made}


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("name", "declares 'made'"),
        ("integers", "float64"),
        ("infinity", "NaN for an infinity"),
        ("short", "119 cells for 120 rows"),
        ("batch", "other rows of a batch"),
        ("private", "saved and loaded"),
        ("set", "cannot be saved"),
    ],
)
def test_a_fault_is_named(fault, said):
    frame = examples.TABLE.to_frame()
    check_step(Faulty(fault="none"), frame)
    with pytest.raises(AssertionError, match=said):
        check_step(Faulty(fault=fault), frame)


def test_a_step_that_shows_a_row_its_own_label_is_caught():
    [honest, *_] = [example for example in EXAMPLES if example.step.kind == "target_encode"]
    with pytest.raises(AssertionError, match="own label"):
        check_step(SelfEncoding(**asdict(honest.step)), honest.columns)
