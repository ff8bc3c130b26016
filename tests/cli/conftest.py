import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.cli.homes import Home, trained


@pytest.fixture(autouse=True)
def no_real_alerts(monkeypatch):
    monkeypatch.delenv("ML4_ALERT_URLS", raising=False)


@pytest.fixture
def empty(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def home(tmp_path_factory):
    return trained(tmp_path_factory, monthly=False)


@pytest.fixture
def monthly(tmp_path_factory):
    return trained(tmp_path_factory, monthly=True)


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        accepts = self.server.is_up and not self.server.refuses(self.path, alert)
        if accepts:
            self.server.alerts.append(alert)
        self.send_response(200 if accepts else 503)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(no_real_alerts, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.alerts, server.is_up, server.refuses = [], True, lambda *_: False
        monkeypatch.setenv("ML4_ALERT_URLS", f"json://127.0.0.1:{server.server_port}/s3cr3t-t0ken")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
