"""The manual's examples run, its links resolve, and its reference is current."""

import re
import runpy
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")
@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flights = pd.read_parquet(files("ml4_assets.cli") / "demo_data/flights.parquet")
    Path("data/flights").mkdir(parents=True)
    for month, rows in flights.groupby(flights["time_hour"].dt.strftime("%Y-%m")):
        rows[::10].to_csv(f"data/flights/{month}.csv", index=False)
    names = {"__name__": __name__}
    exec(compile("\n".join(examples(page)), page, "exec"), names)
    assert len(names) > 2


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
