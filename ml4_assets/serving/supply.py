"""Where a server's model comes from, and how it is kept current."""

import hashlib
import logging
import os
from collections.abc import Hashable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ml4_assets.errors import InputError, Ml4Error
from ml4_assets.serving.endpoint import Endpoint
from ml4_assets.serving.tables import FOLDER, load_with_tables

logger = logging.getLogger(__name__)


class Supply(Protocol):
    def stamp(self) -> Hashable:
        """Return what changes whenever `load` would give something else. It is polled."""

    def load(self) -> Endpoint: ...

    def running(self) -> AbstractAsyncContextManager[object]:
        """Hold what its endpoints need for as long as a worker lives."""


@dataclass(frozen=True)
class ModelFile:
    path: Path

    def stamp(self) -> Hashable:
        files = self.path, *sorted((self.path.parent / FOLDER).glob("*.parquet"))
        return tuple((s.st_ino, s.st_size, s.st_mtime_ns) for s in map(Path.stat, files))

    def load(self) -> Endpoint:
        while True:
            stamp, model = self.stamp(), load_with_tables(self.path)
            digest = hashlib.sha256(self.path.read_bytes()).hexdigest()
            if stamp == self.stamp():  # or the id would be another model's
                return Endpoint(model, f"{self.path.stem}@{digest[:12]}")

    def running(self) -> AbstractAsyncContextManager[object]:
        return nullcontext()


class Follower:
    """Holds the newest endpoint that loaded. A request keeps the one that it began with."""

    def __init__(self, supply: Supply) -> None:
        self._supply, self._stamp = supply, supply.stamp()
        self.endpoint = supply.load()
        self.endpoint.warm_up()
        self.fault: str | None = None
        """Why the endpoint is not the newest."""

    def refresh(self) -> None:
        try:
            if (stamp := self._supply.stamp()) != self._stamp:
                endpoint = self._supply.load()
                endpoint.warm_up()
                self.endpoint, self._stamp = endpoint, stamp
                logger.info("Serving the model %s", endpoint.model_id)
        except (Ml4Error, OSError) as error:
            if str(error) != self.fault:
                logger.error("Still serving the model %s. %s", self.endpoint.model_id, error)
            self.fault = str(error)
        else:
            self.fault = None


def model_file(name: str) -> Path | None:
    """Tell a saved model, or an exported folder, from the name of an experiment."""
    path = Path(name).expanduser().absolute()
    if os.sep in name and (path / "model.ml4").is_file():
        return path / "model.ml4"
    if path.suffix.lower() != ".ml4" and os.sep not in name:
        return None
    if not path.is_file():
        raise InputError(f"There is no model file {name!r}. Check the path.")
    return path
