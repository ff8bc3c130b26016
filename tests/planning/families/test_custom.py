"""A user's own step, from their own package, with nothing patched."""

import sys
import zipfile
from importlib import invalidate_caches

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.operations.building.build_keys import settings
from tests.cli.homes import Home
from tests.tables import quick

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")

SOURCE = """
from dataclasses import dataclass
import numpy as np
import ml4_assets as ml4

@dataclass(kw_only=True)
class Parity(ml4.LabelFreeStep):
    leakage = ml4.Leakage.ROW_LOCAL
    column: str

    def outputs(self):
        return [ml4.Output(name="parity", sources=(self.column,), kind=ml4.Kind.CATEGORY)]

    def transform(self, columns):
        return {"parity": ml4.Levels.of(np.where(columns[self.column] % 2, "odd", "even").tolist())}

@dataclass(kw_only=True)
class Highest(ml4.TargetAwareStep):
    column: str

    def outputs(self):
        return [ml4.Output(name="highest", sources=(self.column,))]

    def fit(self, columns, y):
        self.table_ = dict(sorted(zip(columns[self.column].tolist(), y.values.tolist())))

    def transform(self, columns):
        found = [self.table_.get(key, np.nan) for key in columns[self.column].tolist()]
        return {"highest": np.array(found, dtype=float)}

class Leaky(Highest):
    def fit_transform(self, columns, y, inner):
        self.fit(columns, y)
        return self.transform(columns)

class Untyped(Parity):
    def transform(self, columns):
        return {"parity": columns[self.column] % 2}
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "shop_steps.py").write_text(SOURCE)
    (info := tmp_path / "shop_steps-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: shop-steps\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[ml4_assets.steps]\nparity = shop_steps:Parity")
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("shop_steps", None)


def table(seed=0):
    """The label follows whether `number` is odd, which no tree can learn from it."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"number": rng.integers(10**5, size=300), "noise": rng.normal(size=300)})
    return frame.assign(y=(frame["number"] + (rng.random(300) < 0.1)) % 2)


def fit(step, params=None, **sections):
    steps = [{"step": step, "params": {"column": "number"} if params is None else params}]
    cfg = quick(data={"num_features": ["number"]}, custom={"steps": steps})
    return ml4.fit(table(), cfg.updated(**sections))


@pytest.mark.parametrize("name", ["shop_steps:Parity", "parity"])
def test_it_is_planned_encoded_saved_and_missed_when_absent(package, name):
    model, fresh = fit(name), table(seed=1)
    assert (model.predict(fresh) == fresh["y"]).mean() > 0.8
    assert "shop_steps:Parity" in model.recipe.explain()
    assert model.reasons(fresh).abs().mean().idxmax() == "number"
    model.save(path := package / "model.ml4")

    del sys.modules["shop_steps"]
    pd.testing.assert_series_equal(ml4.load(path).predict(fresh), model.predict(fresh))

    del sys.modules["shop_steps"]
    (package / "shop_steps.py").unlink()
    invalidate_caches()
    with pytest.raises(ml4.InputError, match=r"shop_steps:Parity.*Install the package"):
        ml4.load(path)


@pytest.mark.parametrize("name", ["shop_steps:Parity", "parity"])
def test_editing_it_makes_stale_what_is_built_with_it(package, name):
    cfg = quick(custom={"steps": [{"step": name}]})
    before = {asset: settings(cfg, asset) for asset in ("cleaned_frame", "recipe", "predictor")}
    (package / "shop_steps.py").write_text(SOURCE.replace("% 2", "% 3"))
    changed = [asset for asset in before if settings(cfg, asset) != before[asset]]
    assert changed == ["recipe", "predictor"]


def test_an_export_carries_it(package):
    fit("parity").save(package / "model.ml4")
    Home(package).ml4("export", package / "model.ml4", package / "export")
    assert (package / "export" / "code" / "shop_steps.py").read_text() == SOURCE
    assert "shop" not in (package / "export" / "requirements.txt").read_text()


def test_one_that_reads_labels_is_cross_fitted_and_checked(package):
    model = fit("shop_steps:Highest")
    assert "highest" in model.recipe.features()
    assert model.measures["holdout"]["roc_auc"] < 0.75
    with pytest.raises(ml4.CheckFailedError, match=r"label_blindness.*'highest'"):
        fit("shop_steps:Leaky")


@pytest.mark.parametrize(
    ("step", "params", "sections", "message"),
    [
        ("odd", None, {}, "named 'odd'"),
        ("parity", {}, {}, "column: Field required"),
        ("parity", {"colum": "number"}, {}, "no field 'colum'"),
        ("parity", {"column": "y"}, {}, "reads 'y'"),
        ("shop_steps:Untyped", None, {}, "must give 'parity' as Levels"),
        ("parity", None, {"constraints": {"monotone": {"number": 1}}}, "monotone constraint"),
        ("parity", None, {"constraints": {"regulated_kind": "scorecard"}}, "Remove custom.steps"),
    ],
)
def test_a_step_that_cannot_serve_is_a_clear_error(package, step, params, sections, message):
    with pytest.raises(ml4.InputError, match=message):
        fit(step, params, **sections)


def test_a_file_cannot_have_an_unrelated_module_imported(package):
    (package / "bystander.py").write_text("raise SystemExit('imported')")
    with zipfile.ZipFile(package / "model.ml4", "w") as archive:
        archive.writestr(
            "manifest.json", '{"version": 1, "value": {"object": ["bystander:X", {}]}}'
        )
    with pytest.raises(ml4.InputError, match="does not use ml4_assets"):
        ml4.load(package / "model.ml4")
