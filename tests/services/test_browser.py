"""`ml4 ui` and the example project as people use them, in Chromium."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import pytest

from tests.cli.homes import APRIL, FEBRUARY, JANUARY, MARCH, Home, orders

pytestmark = pytest.mark.services

PATIENCE_SECONDS = 300
ONE_TRY_SECONDS = 30
LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PARTITIONS = "/assets/orders/raw_frame?view=partitions"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """January is trained. Three more months wait, and April has lost a column."""
    monkeypatch.delenv("ML4_ALERT_URLS", raising=False)
    home = Home(tmp_path / "home")
    home.save(1, orders(1))
    operations = {"partition": "monthly", "automate": False, "settle_time": "0s"}
    home.configure(split={"time_column": "placed"}, operations=operations)
    home.ml4("run", "orders")
    home.save(2, orders(2))
    home.save(3, orders(3))
    home.save(4, orders(4).drop(columns="weight"))
    return home


@contextmanager
def browsing(*command, **options):
    """Start a server, which is given a port, and open a page on it."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "install the package chromium"
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, *command, "--port", str(port)]
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options)

    def listens():
        assert server.poll() is None, "the server ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(listens)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=LOOPBACK_ONLY)
            size = {"width": 1500, "height": 1000}
            page = browser.new_page(base_url=f"http://127.0.0.1:{port}", viewport=size)
            page.set_default_timeout(ONE_TRY_SECONDS * 1000)
            yield page
            browser.close()
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(ONE_TRY_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.fixture
def page(home):
    ml4 = ["-c", "from ml4_assets.cli import main; main()"]
    with browsing(*ml4, "ui", "--home", home.path) as page:
        yield page


def eventually(look):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.5)
    return found


def visit(page, path, *steps):
    """Open a page and take the steps, from the start again if the page was not yet up to date."""
    from playwright.sync_api import Error

    def attempt():
        try:
            page.goto(path)
            for step in steps:
                step()
        except Error as error:
            print(f"{path}: {error}")  # pytest shows this if no attempt succeeds
            return False
        return True

    eventually(attempt)


def launch(page, selection, counted, button):
    dialog = page.get_by_role("dialog")
    visit(
        page,
        PARTITIONS,
        page.get_by_role("button", name="Materialize…").click,
        dialog.get_by_role("button", name="Show all partitions").click,
        lambda: dialog.get_by_role("textbox").fill(selection),
        lambda: dialog.get_by_role("textbox").press("Enter"),
        dialog.get_by_text(counted, exact=True).wait_for,
    )
    dialog.get_by_role("button", name=button).click(timeout=PATIENCE_SECONDS * 1000)
    dialog.wait_for(state="hidden", timeout=PATIENCE_SECONDS * 1000)


def test_a_partition_a_backfill_a_failed_check_and_a_picture(home, page, tmp_path):
    def row(*texts):
        found = page.get_by_role("row")
        for text in texts:
            found = found.filter(has_text=text)
        return found.first

    launch(page, FEBRUARY, "1 partition", "Launch 1 run")
    assert eventually(home.file("raw_frame", FEBRUARY).manifest).n_rows == 200
    visit(page, PARTITIONS, page.get_by_text("Materialized (2)").wait_for)

    launch(page, f"[{MARCH}...{APRIL}]", "2 partitions", "Launch backfill")
    visit(page, "/runs?view=backfills", page.get_by_role("button", name="2 partitions").wait_for)
    assert eventually(home.file("raw_frame", MARCH).manifest).n_rows == 200
    eventually(home.file("raw_frame", APRIL).failures)
    visit(
        page,
        PARTITIONS,
        page.get_by_text("Materialized (3)").wait_for,
        page.get_by_text("Failed (1)").wait_for,
    )
    visit(page, "/assets/orders/raw_frame?view=events", row("failed", "'weight' is gone").wait_for)
    page.screenshot(path=tmp_path / "cause.png")
    cause = page.get_by_role("dialog").get_by_text("'weight' is gone").last
    visit(
        page,
        f"{PARTITIONS}&partition={APRIL}",
        page.get_by_role("button", name="View logs").click,
        cause.wait_for,
    )

    visit(
        page,
        "/assets/orders/raw_frame?view=checks&checkDetail=schema_contract",
        page.get_by_role("tab", name="Execution history").click,
        row(MARCH, "Passed").wait_for,
        row(APRIL, "Failed", "'weight'").wait_for,
    )
    page.screenshot(path=tmp_path / "failed_check.png")
    assert not home.file("raw_frame", APRIL).path.exists()

    picture = page.get_by_role("dialog").get_by_role("img", name="roc")
    visit(
        page,
        f"/assets/orders/measures?view=partitions&partition={JANUARY}",
        row("picture.roc").get_by_text("Show Markdown").click,
        picture.wait_for,
    )
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    page.screenshot(path=tmp_path / "picture.png")


def test_the_example_project_goes_from_its_own_assets_to_its_own_assets(tmp_path, monkeypatch):
    project = tmp_path / "shop"
    project.mkdir()
    for name in ("definitions.py", "dagster.yaml"):
        shutil.copy(Path(__file__).parents[2] / "examples" / "shop" / name, project)
    monkeypatch.setenv("DAGSTER_HOME", str(project))
    monkeypatch.delenv("ML4_ALERT_URLS", raising=False)
    dev = ["-m", "dagster", "dev", "-f", "definitions.py", "--host", "127.0.0.1"]
    with browsing(*dev, cwd=project) as page:
        visit(page, "/asset-groups/", page.get_by_role("button", name="Materialize all").click)
        offers = project / "warehouse" / "shop" / "offers"
        eventually(offers.exists)
        holdout = page.get_by_text("on 200 rows held out from training").first
        visit(page, "/assets/returns/champion", holdout.wait_for)
        page.screenshot(path=tmp_path / "champion.png")
        assert len(pd.read_pickle(offers)) == 20
        assert page.get_by_text("Unsynced").count() == 0

        # With nothing but the user's own asset launched, the sensor runs what reads it.
        launch = page.get_by_role("button", name="Materialize").first
        offers.with_name("open_orders").unlink()
        visit(page, "/assets/shop/open_orders", launch.click)
        eventually(offers.with_name("open_orders").exists)  # leaving sooner would stop the launch
        sensors_runs = "/runs?q[]=tag:dagster/sensor_name=returns_source"
        shown = [page.get_by_text(text).first.wait_for for text in ("returns_predict", "Success")]
        visit(page, sensors_runs, *shown)
        page.screenshot(path=tmp_path / "runs.png")
