"""The manual's examples run, its links resolve, and its reference is current.

The tutorial's commands run in tests/cli/test_tutorial.py, and the demo in tests/cli/test_demo.py.
"""

import re
import runpy
import shlex
import sqlite3
import sys
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from types import ModuleType

import click
import duckdb
import pandas as pd
import pytest
import yaml

import ml4_assets as ml4
from ml4_assets.cli import main
from tests.cli.homes import Home, orders

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    """Return the words after `ml4`, for each such line of a page's shell examples."""
    lines = re.findall(r"^(?:\w+=\S+ )*ml4 (.*)", "".join(examples(page, "sh")), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def run_python(page, monkeypatch):
    """Run a page's blocks as one module, which stands in for each file that a block names."""
    source = "\n".join(examples(page))
    names = [path.replace("/", ".") for path in re.findall(r"^# (\S+)\.py$", source, re.MULTILINE)]
    module = ModuleType(names[0] if names else __name__)
    for name in names:
        monkeypatch.setitem(sys.modules, name, module)
    exec(compile(source, page, "exec"), vars(module))
    return {name: value for name, value in vars(module).items() if not name.startswith("__")}


@pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")
@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flights = pd.read_parquet(files("ml4_assets.cli") / "demo_data/flights.parquet")
    Path("data/flights").mkdir(parents=True)
    for month, rows in flights.groupby(flights["time_hour"].dt.strftime("%Y-%m")):
        rows[::10].to_csv(f"data/flights/{month}.csv", index=False)
    assert run_python(page, monkeypatch)


def test_the_step_that_the_manual_adds_reaches_the_features(monkeypatch):
    names = run_python(ROOT / "docs" / "extending.md", monkeypatch)
    X = orders().drop(columns="placed")
    features = ml4.RecipeTransformer(names["cfg"]).fit_transform(X, X.pop("returned"))
    centred = X["price"] - X["price"].median()
    assert features["price_CENTRED"].to_numpy() == pytest.approx(centred.to_numpy(), abs=1e-6)


def test_the_readme_trains_and_scores_from_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orders().to_csv("orders.csv", index=False)
    orders(month=2, n_rows=30).drop(columns="returned").to_csv("new.csv", index=False)
    sales = orders().rename(columns={"returned": "paid"})
    with closing(sqlite3.connect("warehouse.sqlite")) as warehouse:
        sales.to_sql("sales", warehouse, index=False)
    monkeypatch.setenv("WAREHOUSE_URL", "sqlite:///warehouse.sqlite")
    with duckdb.connect("shop.duckdb") as shop:
        shop.sql("CREATE TABLE customers AS SELECT range AS customer_id FROM range(20)")
        shop.sql(
            "CREATE TABLE sales AS SELECT range % 20 AS customer_id, range % 20 + range % 7 AS "
            "amount, TIMESTAMP '2024-01-01' + to_hours(9 * range) AS sold FROM range(600)"
        )
    for words in commands(ROOT / "README.md"):
        if words != ["ui"]:  # serves until it is stopped: tests/services has it
            Home(tmp_path).ml4(*words)
    scores = pd.read_csv("scores.csv")
    assert len(scores) == 30
    assert {"proba_yes", "reason_3"} <= set(scores)
    assert {path.stem for path in Path("experiments").glob("*.yaml")} == {"orders", "sales", "shop"}


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.name)
def test_commands_take_the_flags_that_are_shown(page):
    for name, *words in commands(page):
        command = main.get_command(click.Context(main), name)
        assert command, name
        command.make_context(name, words)  # raises on a flag, a value or a count that is wrong


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page, "yaml")], ids=lambda page: page.name
)
def test_yaml_examples_are_valid_settings(page):
    for document in map(yaml.safe_load, examples(page, "yaml")):
        if "resources" in document:  # for Dagster's launchpad
            document = document["resources"]["ml4"]["config"]["overrides"]
        if "attributes" in document:  # for a component
            document = {
                k: v for k, v in document["attributes"].items() if k not in ("name", "home")
            }
        assert ml4.Ml4Config(**document) != ml4.Ml4Config()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "make_reference.py"))
    assert script["PAGE"].read_text() == script["page"](), "run scripts/make_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_extras_are_installed_from_the_checkout(page):
    assert not re.search(r"ml4-assets\[|pip install ml4", page.read_text())
