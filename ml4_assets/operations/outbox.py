"""Alerts waiting to be sent. On disk, so that each is sent once and none is lost to a restart."""

from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import BaseModel

from ml4_assets.store.catalogue import STORE
from ml4_assets.store.disk import locked, write_text
from ml4_assets.store.manifest import digest


class Alert(BaseModel):
    incident: str
    """Equal for two reports of the same trouble."""
    title: str
    body: str
    reached: list[str] = []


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
        n_waiting, down = 0, set[str]()
        with locked(self._folder / "lock"):
            for path in sorted(self._folder.glob("*.json"), key=lambda path: path.stat().st_mtime):
                alert = Alert.model_validate_json(path.read_bytes())
                for target in targets.keys() - down - set(alert.reached):
                    if targets[target](alert):
                        alert.reached.append(target)
                        write_text(path, alert.model_dump_json())
                    else:
                        down.add(target)  # one time-out for each round, not for each alert
                if targets.keys() - set(alert.reached):
                    n_waiting += 1
                else:
                    (self._folder / "sent").mkdir(exist_ok=True)
                    path.replace(self._folder / "sent" / path.name)
        return n_waiting
