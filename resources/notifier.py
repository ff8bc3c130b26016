"""Sends alerts through Apprise."""

import logging
import os
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg

from ml4_assets.errors import InputError
from ml4_assets.operations.outbox import Alert, Outbox
from ml4_assets.store.manifest import digest

URLS_VARIABLE = "ML4_ALERT_URLS"
UI_VARIABLE = "ML4_UI_URL"


class Notifier(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The URLs hold secrets, so they come from the environment and are never config."""

    home: str

    @property
    def is_on(self) -> bool:
        return bool(_urls())

    def link(self, run_id: str) -> str:
        return f"{os.environ.get(UI_VARIABLE, 'http://127.0.0.1:3000').rstrip('/')}/runs/{run_id}"

    def post(self, alert: Alert) -> None:
        Outbox(Path(self.home)).post(alert)

    def deliver(self) -> int:
        """Send what is waiting, and return how many alerts have yet to reach some target."""
        import apprise

        logging.getLogger("apprise").disabled = True  # it logs URLs
        services = [apprise.Apprise(url) for url in _urls()]
        targets = {
            digest(url)[:16]: partial(_send, service)
            for url, service in zip(_urls(), services, strict=True)
        }
        n_waiting = Outbox(Path(self.home)).deliver(targets)
        if faulty := [str(at) for at, service in enumerate(services, 1) if not len(service)]:
            raise InputError(
                f"URL {', '.join(faulty)} in {URLS_VARIABLE} is not one that Apprise knows. "
                "Write each like json://host:port/path, slack://... or mailto://..."
            )
        return n_waiting


def _urls() -> list[str]:
    return os.environ.get(URLS_VARIABLE, "").split()


def _send(service: Any, alert: Alert) -> bool:
    # Declared as text, a column's name is escaped for services that read HTML or Markdown.
    sent = service.notify(alert.body, alert.title, notify_type="failure", body_format="text")
    return bool(sent)
