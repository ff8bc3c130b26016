"""Sends alerts through Apprise. Its URLs hold secrets, so they come from the environment alone."""

import logging
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from ml4_assets.errors import InputError
from ml4_assets.operations.outbox import Alert, Outbox
from ml4_assets.store.manifest import digest

URLS_VARIABLE = "ML4_ALERT_URLS"
UI_VARIABLE = "ML4_UI_URL"
_FULL, _BRIEF = 3_000, 400


def alert_urls() -> list[str]:
    """Split at spaces, and at a comma that starts another URL."""
    urls = re.split(r"[\s,]*\s[\s,]*|,(?=\w+://)", os.environ.get(URLS_VARIABLE, ""))
    return list(dict.fromkeys(filter(None, urls)))


def run_link(run_id: str) -> str:
    return f"{os.environ.get(UI_VARIABLE, 'http://127.0.0.1:3000').rstrip('/')}/runs/{run_id}"


def post(home: Path, alert: Alert) -> None:
    if alert_urls():
        Outbox(home).post(alert)


def deliver(home: Path) -> int:
    """Send what is waiting, and return how many alerts have yet to reach some URL."""
    if not (urls := alert_urls()):
        return 0
    import apprise

    logging.getLogger("apprise").disabled = True  # it logs URLs
    services = {digest(url)[:16]: apprise.Apprise(url) for url in urls}
    n_waiting = Outbox(home).deliver({key: partial(_send, to) for key, to in services.items()})
    if faulty := [str(at) for at, service in enumerate(services.values(), 1) if not len(service)]:
        raise InputError(
            f"URL {', '.join(faulty)} in {URLS_VARIABLE} is not one that Apprise knows. "
            "Write each like json://host:port/path, slack://... or mailto://..."
        )
    return n_waiting


def _send(service: Any, alert: Alert) -> bool:
    """Keep to the length that a service is known to take, and be brief if it still refuses."""
    most = min([_FULL, *(plugin.body_maxlen for plugin in service)])
    bodies = dict.fromkeys(_cut(alert.body, length) for length in (most, min(most, _BRIEF)))
    # Declared as text, a column's name is escaped for services that read HTML or Markdown.
    return any(
        service.notify(body, alert.title, notify_type="failure", body_format="text")
        for body in bodies
    )


def _cut(text: str, length: int) -> str:
    """Leave out the middle, since the link to the run comes last."""
    tail = min(length // 2, 150)
    return text if len(text) <= length else f"{text[: length - tail - 3]}...{text[-tail:]}"
