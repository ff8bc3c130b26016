"""The report in Chromium: on a desktop and a phone, light and dark."""

import shutil

import numpy as np
import pandas as pd
import pytest

from tests.cli.homes import FEBRUARY, Home, orders

pytestmark = pytest.mark.services

LONG = "customer_lifetime_value_in_the_twelve_months_before_the_order_"
NAMES = {
    "price": f"{LONG}net",
    "weight": f"{LONG}gross",
    "shop": "注文を受け付けた店舗の所在地" * 3,
}
# Returns the texts that leave their chart or lie on another text.
MISPLACED = """() => [...document.querySelectorAll("figure > svg")].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const boxes = [...svg.querySelectorAll("text")].map(t => [t, t.getBoundingClientRect()]);
    const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
    const meet = (a, b) => shared(a, b, "left", "right") > 1 && shared(a, b, "top", "bottom") > 5;
    return boxes
        .filter(([text, a]) => a.left < frame.left - 2 || a.right > frame.right + 2
            || boxes.some(([other, b]) => other !== text && meet(a, b)))
        .map(([text]) => text.textContent);
})"""


def table(kind, month=1, n_rows=600):
    rows = orders(month, n_rows)
    noise = np.random.default_rng(month).normal(size=n_rows) * np.where(
        rows["shop"] == "east", 2, 0.3
    )
    score = rows["price"] + rows["weight"] + (rows["shop"] == "north") + noise
    classes = [f"{LONG}{n}" for n in range(7)] + ["非常に高い"]
    rows["returned"] = {
        "multiclass": pd.qcut(score, 8, labels=classes),
        "regression": (score + 10) * 1e9,
    }.get(kind, np.where(score > 0, "yes", "no"))
    return rows.assign(price=(rows["price"] + 4) * 1e9).rename(columns=NAMES)


def written(path, kind):
    home = Home(path)
    home.configure(training={"permutation_importance": True})
    home.save(1, table(kind))
    if kind == "monthly":
        home.configure(split={"time_column": "placed"}, operations={"partition": "monthly"})
    home.ml4("run", "orders")
    if kind == "monthly":
        for month in (2, 3, 4):
            home.save(month, table(kind, month))
        home.save(5, table(kind, 5).drop(columns=NAMES["weight"]))
        home.configure(operations={"exclude_partitions": [FEBRUARY]})
        home.ml4("backfill", "orders", "--jobs", 1, status=1)
    home.ml4("report", "orders")
    return path / "reports" / "orders.html"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression", "monthly"])
def test_the_page_fits_and_can_be_read(browser, kind, tmp_path, monkeypatch):
    monkeypatch.delenv("ML4_ALERT_URLS", raising=False)
    address = written(tmp_path / "home", kind).as_uri()
    for width, theme, ink in [
        (1280, "light", "rgb(28, 35, 51)"),
        (390, "dark", "rgb(230, 233, 240)"),
    ]:
        page, asked = (
            browser.new_page(viewport={"width": width, "height": 800}, color_scheme=theme),
            [],
        )
        page.on("request", asked.append)
        page.goto(address)
        page.screenshot(path=tmp_path / f"{width}.png", full_page=True)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert [request.url for request in asked] == [address]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(MISPLACED) == []
        importance = page.get_by_label("importance", exact=True)
        assert importance.locator("text").first.evaluate("t => getComputedStyle(t).fill") == ink
        shown = "".join(importance.locator("text").all_text_contents())
        assert all(name in shown for name in NAMES.values())
        if kind == "multiclass":
            assert page.locator(".matrix td").count() == 8 * 8
        if kind == "monthly":
            assert page.get_by_role("row").filter(has_text="February 2024 excluded").is_visible()
            assert page.get_by_role("row").filter(has_text="May 2024 failed").is_visible()
            keys = page.get_by_label("scores").locator("text").all_text_contents()
            assert {"failed", "excluded"} < set(keys)
