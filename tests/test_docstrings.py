"""Every public name says what it takes and gives, with an example that runs."""

import doctest
import inspect
import sys
from enum import Enum
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets import testing
from ml4_assets.model.answers import FrameModel


def own_public(namespace, module):
    """Return the functions and properties that a class or a module defines itself."""
    return {
        name: value
        for name, value in vars(namespace).items()
        if name[0] != "_"
        and (
            isinstance(value, property)
            or (inspect.isfunction(value) and value.__module__ == module)
        )
    }


NAMES = {name: getattr(ml4, name) for name in ml4.__all__} | own_public(testing, testing.__name__)
METHODS = own_public(ml4.Model, ml4.Model.__module__)
METHODS |= own_public(FrameModel, FrameModel.__module__)


def run_examples(public, names=()):
    """Run a docstring's examples in a user's module, and return the names that they leave."""
    module = ModuleType("users_module")
    vars(module).update(NAMES | {"np": np, "pd": pd} | dict(names))
    test = doctest.DocTestParser().get_doctest(public.__doc__, {}, repr(public), None, None)
    test.globs = vars(module)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, module.__name__, module)
        assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
    return test.globs


def require_sections(public):
    assert public.__doc__
    if isinstance(public, property) or (
        inspect.isclass(public) and issubclass(public, (Enum, Exception))
    ):
        return
    text, signature = inspect.getdoc(public), inspect.signature(public)
    takes = [name for name in signature.parameters if name != "self"]
    if inspect.isclass(public):
        assert not takes or "\nParameters\n---" in text or "\nAttributes\n---" in text
        return
    described = text.partition("\nParameters\n---")[2].partition("\nReturns\n---")[0]
    assert [name for name in takes if name not in described] == []
    assert signature.return_annotation is None or "\nReturns\n---" in text


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def with_a_model():
    return run_examples(ml4.Model)


@pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")
@pytest.mark.parametrize("name", NAMES)
def test_a_public_name_has_an_example_that_runs(name):
    public = NAMES[name]
    require_sections(public)
    assert ">>> " in public.__doc__
    if public is not ml4.Model:  # its methods' fixture runs that one
        run_examples(public)


@pytest.mark.parametrize("name", METHODS)
def test_a_models_method_is_described(name, with_a_model):
    require_sections(METHODS[name])
    run_examples(METHODS[name], with_a_model)
