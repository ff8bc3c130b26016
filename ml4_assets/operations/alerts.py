"""Sends alerts through Apprise. Its URLs hold secrets, so they come from the environment alone.

An alert waits on disk, so that each recipient gets it once and none is lost to a restart.
"""

import logging
import os
import re
import time
from copy import copy
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from ml4_assets.errors import InputError
from ml4_assets.store.catalogue import STORE
from ml4_assets.store.disk import locked, write_text
from ml4_assets.store.manifest import digest

URLS_VARIABLE, UI_VARIABLE = "ML4_ALERT_URLS", "ML4_UI_URL"
_OUTBOX = f"{STORE}/.alerts"
_FULL, _BRIEF = 3_000, 400
_QUICK_TRIES, _LONGEST_PAUSE_SECONDS = 6, 3600
_PATIENCE_SECONDS = 3
"""How long a round waits on a recipient's failures. A refusal is quick, and a time-out is not."""


class _Alert(BaseModel):
    title: str
    body: str
    posted: float = Field(default_factory=time.time)
    reached: list[str] = []
    refusals: dict[str, list[float]] = {}
    """When each recipient last refused it."""

    def is_due(self, to: str) -> bool:
        """After a few tries in a row, wait as long again as the trouble has lasted."""
        tries = self.refusals.get(to, [self.posted])
        pause = min(tries[-1] - self.posted, _LONGEST_PAUSE_SECONDS)
        is_rested = len(tries) < _QUICK_TRIES or time.time() >= tries[-1] + pause
        return is_rested and to not in self.reached


def alert_urls() -> list[str]:
    """Split at spaces, and at a comma that starts another URL."""
    urls = re.split(r"[\s,]*\s[\s,]*|,(?=\w+://)", os.environ.get(URLS_VARIABLE, ""))
    return list(dict.fromkeys(filter(None, urls)))


def run_link(run_id: str) -> str:
    return f"{os.environ.get(UI_VARIABLE, 'http://127.0.0.1:3000').rstrip('/')}/runs/{run_id}"


def post(home: Path, incident: str, title: str, body: str) -> None:
    """Add an alert, unless there has been one of the same ``incident``."""
    if alert_urls():
        outbox, name = home / _OUTBOX, f"{digest(incident)}.json"
        with locked(outbox / "lock"):
            if not ((outbox / name).exists() or (outbox / "sent" / name).exists()):
                write_text(outbox / name, _Alert(title=title, body=body).model_dump_json())


def deliver(home: Path) -> int:
    """Send what is waiting, and return how many alerts have yet to reach some recipient."""
    if not (urls := alert_urls()):
        return 0
    outbox, services = home / _OUTBOX, [_services(url) for url in urls]
    recipients = {to: service for each in services for to, service in each.items()}
    with locked(outbox / "lock"):
        alerts = {p: _Alert.model_validate_json(p.read_bytes()) for p in outbox.glob("*.json")}
        for to, service in recipients.items():
            _offer(alerts, to, service)
        if faulty := [str(at) for at, each in enumerate(services, 1) if not each]:
            raise InputError(
                f"URL {', '.join(faulty)} in {URLS_VARIABLE} is not one that Apprise knows. "
                "Write each like json://host:port/path, slack://... or mailto://..."
            )
        done = [path for path, alert in alerts.items() if recipients.keys() <= {*alert.reached}]
        for path in done:
            (outbox / "sent").mkdir(exist_ok=True)
            path.replace(outbox / "sent" / path.name)
    return len(alerts) - len(done)


def _services(url: str) -> dict[str, Any]:
    """Give each of a URL's recipients a service: Apprise would report one failure for them all."""
    import apprise

    logging.getLogger("apprise").disabled = True  # it logs URLs
    found = [apprise.Apprise.instantiate(url)]
    for name in ("targets", "channels"):
        if isinstance(every := getattr(found[0], name, None), list) and len(every) > 1:
            found = [copy(found[0]) for _ in every]
            for service, one in zip(found, every, strict=True):
                setattr(service, name, [one])
    return {digest(url + "+" * at)[:16]: s for at, s in enumerate(found) if s is not None}


def _offer(alerts: dict[Path, _Alert], to: str, service: Any) -> None:
    """Go from what was never refused to what was refused last, so that no alert blocks another."""
    wasted, due = 0.0, [(path, alert) for path, alert in alerts.items() if alert.is_due(to)]
    due.sort(key=lambda pair: (pair[1].refusals.get(to, [0])[-1], pair[1].posted))
    for path, alert in due:
        if wasted > _PATIENCE_SECONDS:
            return
        started = time.time()
        if _send(service, alert):
            alert.reached.append(to)
        else:
            wasted += time.time() - started
            alert.refusals[to] = [*alert.refusals.get(to, []), started][-_QUICK_TRIES:]
        write_text(path, alert.model_dump_json())


def _send(service: Any, alert: _Alert) -> bool:
    """Keep to the length that a service is known to take, and be brief if it still refuses."""
    import apprise

    most, sender = min(_FULL, service.body_maxlen), apprise.Apprise(service)
    bodies = dict.fromkeys(_cut(alert.body, length) for length in (most, min(most, _BRIEF)))
    # Declared as text, a column's name is escaped for services that read HTML or Markdown.
    return any(
        sender.notify(body, alert.title, notify_type="failure", body_format="text")
        for body in bodies
    )


def _cut(text: str, length: int) -> str:
    """Leave out the middle, since the link to the run comes last."""
    tail = min(length // 2, 150)
    return text if len(text) <= length else f"{text[: length - tail - 3]}...{text[-tail:]}"
