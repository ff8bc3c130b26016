"""`ml4 ui` as people use it, in Chromium."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.cli.homes import APRIL, FEBRUARY, JANUARY, MARCH, Home, orders

pytestmark = pytest.mark.services

PATIENCE_SECONDS = 600
ONE_TRY_SECONDS = 60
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


@pytest.fixture
def address(home):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    ml4 = [sys.executable, "-c", "from ml4_assets.cli import main; main()"]
    arguments = ["ui", "--port", str(port), "--home", home.path]
    server = subprocess.Popen([*ml4, *arguments], stdin=subprocess.DEVNULL, start_new_session=True)

    def listens():
        assert server.poll() is None, "`ml4 ui` ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(listens)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(ONE_TRY_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.fixture
def page(address):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "install the package chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=LOOPBACK_ONLY)
        page = browser.new_page(base_url=address, viewport={"width": 1500, "height": 1000})
        page.set_default_timeout(ONE_TRY_SECONDS * 1000)
        yield page
        browser.close()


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
    assert eventually(home.slot("raw_frame", FEBRUARY).manifest).n_rows == 200
    visit(page, PARTITIONS, page.get_by_text("Materialized (2)").wait_for)

    launch(page, f"[{MARCH}...{APRIL}]", "2 partitions", "Launch backfill")
    visit(page, "/runs?view=backfills", page.get_by_role("button", name="2 partitions").wait_for)
    assert eventually(home.slot("raw_frame", MARCH).manifest).n_rows == 200
    eventually(home.slot("raw_frame", APRIL).failures)
    visit(
        page,
        PARTITIONS,
        page.get_by_text("Materialized (3)").wait_for,
        page.get_by_text("Failed (1)").wait_for,
    )

    visit(
        page,
        "/assets/orders/raw_frame?view=checks&checkDetail=schema_contract",
        page.get_by_role("tab", name="Execution history").click,
        row(MARCH, "Passed").wait_for,
        row(APRIL, "Failed", "'weight'").wait_for,
    )
    page.screenshot(path=tmp_path / "failed_check.png")
    assert not home.slot("raw_frame", APRIL).path.exists()

    picture = page.get_by_role("dialog").get_by_role("img", name="roc")
    visit(
        page,
        f"/assets/orders/measures?view=partitions&partition={JANUARY}",
        row("picture.roc").get_by_text("Show Markdown").click,
        picture.wait_for,
    )
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    page.screenshot(path=tmp_path / "picture.png")
