"""Alerts waiting to be sent. On disk, so that each is sent once and none is lost to a restart."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import BaseModel, Field

from ml4_assets.store.catalogue import STORE
from ml4_assets.store.disk import locked, write_text
from ml4_assets.store.manifest import digest

_QUICK_TRIES, _LONGEST_PAUSE_SECONDS = 6, 3600
_PATIENCE_SECONDS = 3
"""How long one round waits on a target's failures. A refusal is quick, and a time-out is not."""


class Alert(BaseModel):
    incident: str
    """Equal for two reports of the same trouble."""
    title: str
    body: str
    posted: float = Field(default_factory=time.time)
    reached: list[str] = []
    refusals: dict[str, list[float]] = {}
    """When each target last refused it."""

    def is_due(self, target: str) -> bool:
        """After a few tries in a row, wait as long again as the trouble has lasted."""
        tries = self.refusals.get(target, [])
        if len(tries) < _QUICK_TRIES:
            return target not in self.reached
        pause = min(tries[-1] - self.posted, _LONGEST_PAUSE_SECONDS)
        return target not in self.reached and time.time() >= tries[-1] + pause


class Outbox:
    def __init__(self, home: Path) -> None:
        self._folder = home / STORE / ".alerts"

    def post(self, alert: Alert) -> None:
        name = f"{digest(alert.incident)}.json"
        waiting, sent = self._folder / name, self._folder / "sent" / name
        with locked(self._folder / "lock"):
            if not (waiting.exists() or sent.exists()):
                write_text(waiting, alert.model_dump_json())

    def deliver(self, targets: Mapping[str, Callable[[Alert], bool]]) -> int:
        """Offer each alert to the targets that it has yet to reach. Return how many still wait."""
        with locked(self._folder / "lock"):
            paths = self._folder.glob("*.json")
            alerts = {path: Alert.model_validate_json(path.read_bytes()) for path in paths}
            for target, send in targets.items():
                _offer(alerts, target, send)
            done = [path for path, alert in alerts.items() if targets.keys() <= {*alert.reached}]
            for path in done:
                (self._folder / "sent").mkdir(exist_ok=True)
                path.replace(self._folder / "sent" / path.name)
        return len(alerts) - len(done)


def _offer(alerts: Mapping[Path, Alert], target: str, send: Callable[[Alert], bool]) -> None:
    """Go from what was never refused to what was refused last, so that no alert blocks another."""
    wasted, due = 0.0, [(path, alert) for path, alert in alerts.items() if alert.is_due(target)]
    due.sort(key=lambda pair: (pair[1].refusals.get(target, [0])[-1], pair[1].posted))
    for path, alert in due:
        if wasted > _PATIENCE_SECONDS:
            return
        started = time.time()
        if send(alert):
            alert.reached.append(target)
        else:
            wasted += time.time() - started
            alert.refusals[target] = [*alert.refusals.get(target, []), started][-_QUICK_TRIES:]
        write_text(path, alert.model_dump_json())
