"""Delivery, against stand-ins on this machine for a webhook, Slack and a mail server."""

import email
import email.policy
import os
import threading
from socketserver import StreamRequestHandler, TCPServer

import pytest

from ml4_assets.operations import alerts

LINK = "Run: http://127.0.0.1:3000/runs/1"


def post(home, *titles, text="Columns: '<b>&x'"):
    for title in titles:
        alerts.post(home, title, title, f"{text}\n{LINK}")


def titles(webhook):
    return [alert["title"] for alert in webhook.alerts]


@pytest.mark.parametrize("separator", [" ", ",", ", "])
def test_a_url_that_refuses_neither_delays_nor_floods_another(
    tmp_path, webhook, monkeypatch, separator
):
    good = os.environ["ML4_ALERT_URLS"]
    monkeypatch.setenv("ML4_ALERT_URLS", separator.join([f"{good}/gone", good, good]))
    webhook.refuses = lambda path, _: path.endswith("gone")
    post(tmp_path, "a", "b", "a")
    assert [alerts.deliver(tmp_path) for _ in range(3)] == [2, 2, 2]
    assert titles(webhook) == ["a", "b"]
    webhook.refuses = lambda *_: False
    assert (alerts.deliver(tmp_path), titles(webhook)) == (0, ["a", "b", "a", "b"])


def test_an_alert_that_is_refused_or_too_long_blocks_no_other(tmp_path, webhook, monkeypatch):
    monkeypatch.setattr(alerts, "_PATIENCE_SECONDS", 0)  # as if each refusal were a time-out
    webhook.refuses = lambda _, alert: alert["title"] == "bad" or len(alert["message"]) > 1_000
    post(tmp_path, "bad")
    post(tmp_path, "long", text="x" * 50_000)
    post(tmp_path, "next")
    assert [alerts.deliver(tmp_path) for _ in range(2)] == [3, 1]
    assert titles(webhook) == ["long", "next"]
    assert webhook.alerts[0]["message"].endswith(LINK)


def test_slack_gets_the_alert_as_text(tmp_path, webhook, monkeypatch):
    from apprise.plugins.slack import NotifySlack

    for address in ("webhook_url", "api_url"):
        monkeypatch.setattr(NotifySlack, address, f"http://127.0.0.1:{webhook.server_port}")
    monkeypatch.setenv("ML4_ALERT_URLS", "slack://T000/B000/XXXX?mode=hook")
    post(tmp_path, "orders: drift warns", text="Columns: '<!channel>'")
    assert alerts.deliver(tmp_path) == 0
    [[sent]] = (alert["attachments"] for alert in webhook.alerts)
    assert sent["title"] == "orders: drift warns"
    assert ("<!channel>" in sent["text"], LINK in sent["text"]) == (False, True)


class Mailbox(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 here\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"RCPT TO:<GONE@"):
                self.wfile.write(b"550 no such user\r\n")
                continue
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mail.append(email.message_from_bytes(text, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


@pytest.mark.parametrize(("others", "n_waiting"), [("", 0), (",gone@example.com", 1)])
def test_mail_arrives_once_with_names_as_text(tmp_path, monkeypatch, others, n_waiting):
    with TCPServer(("127.0.0.1", 0), Mailbox) as server:
        server.mail, port = [], server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"mailto://127.0.0.1:{port}?from=ml4@example.com&to=team@example.com{others}"
        monkeypatch.setenv("ML4_ALERT_URLS", url)
        post(tmp_path, "orders: drift warns")
        assert [alerts.deliver(tmp_path) for _ in range(2)] == [n_waiting] * 2
        server.shutdown()
    [mail] = server.mail
    assert (mail["To"], mail["Subject"]) == ("team@example.com", "orders: drift warns")
    assert (mail.get_content_type(), "'<b>&x'" in mail.get_content()) == ("text/plain", True)
