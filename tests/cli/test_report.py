import json
import re
from base64 import b64decode
from html.parser import HTMLParser

import numpy as np

from ml4_assets.defs.events import describe
from tests.cli.homes import APRIL, FEBRUARY, JANUARY, MARCH, orders

CARD = "4111111111111111"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.attributes, self.texts = source, set(), set(), []
        self.feed(source)
        self.text = " ".join(" ".join(self.texts).split())
        self.pictures = re.findall(r'<figure aria-label="(\w+)"', source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, data):
        self.texts.append(data)


def report(home, *arguments):
    path = home.path / "reports" / "orders.html"
    assert home.ml4("report", "orders", *arguments).stdout == f"{path}\n"
    return Page(path.read_text(encoding="utf-8"))


def in_the_ui(home, *place):
    file = home.file(*place)
    return {
        name.removeprefix("picture."): b64decode(entry.value.rpartition(",")[2][:-1]).decode()
        for name, entry in describe(file, file.load(), home.experiment).items()
        if name.startswith("picture.")
    }


def figure(home, name, key):
    query = f"SELECT value FROM orders.measures WHERE name = '{name}' AND partition_key = '{key}'"
    return f"{float(home.sql(query)[0][0]):.4g}"


def test_the_page_has_the_stores_figures_and_the_pictures_of_the_ui(monthly):
    page = report(monthly)
    assert re.search(rf"{MARCH}@\w+ is live. It predicts returned", page.text)
    assert "from rows up to 28 March 2024" in page.text
    assert re.findall("<h2>(.*)</h2>", page.source)[:5] == [
        "Which model is live",
        "How good it is",
        "What drives it",
        "Where it is worst",
        "What went wrong",
    ]
    names = ("holdout.roc_auc", "intervals.roc_auc.low", "intervals.roc_auc.high")
    assert (
        "roc_auc {} {} to {} 0.5".format(*(figure(monthly, n, MARCH) for n in names)) in page.text
    )
    forward = monthly.file("predictions", FEBRUARY).require().facts["forward.roc_auc"]
    assert re.search(
        rf"February 2024 \D*{figure(monthly, names[0], FEBRUARY)} {forward:.4g} 200", page.text
    )
    shown = in_the_ui(monthly, "measures", MARCH) | in_the_ui(monthly, "predictions", MARCH)
    assert list(shown) == ["roc", "calibration", "thresholds", "drift"]
    assert all(svg in page.source for svg in shown.values())
    assert {"scores", "drifts"} < set(page.pictures)
    assert not page.attributes & {"src", "href"}


def test_a_pruned_model_is_still_described(monthly):
    monthly.ml4("prune", "orders", "--keep", 1)
    assert monthly.file("predictor", JANUARY).require().pruned
    page = report(monthly, "--model", "2024-01")
    assert re.search(
        rf"live model is {MARCH}@\w+ . This page is about {JANUARY} .pruned", page.text
    )
    assert f"Holdout roc_auc {figure(monthly, 'holdout.roc_auc', JANUARY)} baseline" in page.text


def test_a_pinned_champion_is_described_as_it_was_and_a_refusal_is_listed(monthly):
    before = figure(monthly, "holdout.roc_auc", MARCH)
    monthly.ml4("promote", "orders", MARCH)
    monthly.save(3, orders(3, seed=1))
    monthly.save(4, orders(4).drop(columns="weight"))
    monthly.ml4("backfill", "orders", "--jobs", 1, status=1)
    assert figure(monthly, "holdout.roc_auc", MARCH) != before
    page = report(monthly)
    assert f"Holdout roc_auc {before} baseline" in page.text
    assert "blocked schema_contract on raw_frame, April 2024" in page.text
    assert "April 2024 failed schema_contract" in page.text
    assert "failed" in Page(page.source.partition("Over time")[2].partition("</svg>")[0]).texts


def test_after_a_rejected_retrain_every_figure_is_the_champions(home):
    live = home.experiment.champion_id()
    home.configure(data={"drop_columns": ["price"]})
    home.ml4("run", "orders")
    [(rejected, its_score)] = home.sql(
        "SELECT model_id, holdout_score FROM orders.models WHERE NOT is_champion"
    )
    home.configure(data={"target_column": "shop"})

    page, judged = report(home), json.loads(home.ml4("evaluate", "orders", "--json").stdout)
    [score] = (line["value"] for line in judged["metrics"] if line["metric"] == "roc_auc")
    assert f"{live} is live. It predicts returned" in page.text
    assert f"Holdout roc_auc {score:.4g} baseline" in page.text
    assert f"{rejected} , is not live. Its holdout roc_auc is {float(its_score):.4g}" in page.text
    assert "The settings now name another target, shop" in page.text
    assert "Failed checks 0" not in page.text

    home.configure(data={"target_column": "returned"})
    home.ml4("compare", f"orders@{live}", f"orders@{rejected}")
    page = report(home, "--model", rejected)
    assert f"This page is about {rejected}" in page.text
    assert "not clearly better than predicting the same" in page.text
    assert re.search(r'data.drop_columns went from \[\] to \["price"\].* worse', page.text)


def test_names_stay_text_and_card_numbers_are_masked(empty):
    hostile, rows = "<script>alert(\"$x$\")</script> & 'y'", orders(n_rows=400)
    rows["returned"] = np.where(rows["returned"] == "yes", "z<img src=x>\nz", CARD)
    rows.loc[::6, "returned"] = "other"
    empty.save(1, rows.rename(columns={"price": hostile, "shop": f"card {CARD}"}))
    empty.configure(training={"permutation_importance": True})
    empty.ml4("run", "orders")
    page = report(empty)
    assert not page.tags & {"script", "img"}
    assert "class z<img src=x> z" in page.texts
    assert hostile in page.text.partition("that they come from")[2].partition("The recipe")[0]
    shown = in_the_ui(empty, "measures")
    assert {"importance", "effect_1", "roc", "calibration"} <= set(shown) & set(page.pictures)
    assert "card [redacted]" in Page(shown["importance"]).texts
    assert hostile in Page(shown["importance"]).text
    assert CARD not in page.source + "".join(shown.values())


def test_a_run_that_was_refused_is_reported_without_a_model(empty):
    empty.save(1, orders().assign(refund=lambda rows: rows["returned"]))
    empty.configure()
    empty.ml4("run", "orders", status=1)
    page = report(empty)
    assert "No model has been trained" in page.text
    assert "blocked target_leak on cleaned_frame" in page.text


def test_a_wrong_key_or_file_name_writes_nothing(monthly):
    source = monthly.path / "in" / "1.csv"
    before = source.read_bytes()
    assert "End it in .html" in monthly.ml4("report", "orders", "-o", source, status=2).stderr
    assert (
        "There is no predictor"
        in monthly.ml4("report", "orders", "--model", APRIL, status=2).stderr
    )
    assert source.read_bytes() == before
    assert not (monthly.path / "reports").exists()
