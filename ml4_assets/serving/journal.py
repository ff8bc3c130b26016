"""Served scores on their way to the record.

Writing a file of the record takes as long as a hundred replies. So a reply waits only for one line
to be added to its worker's journal, which outlives a killed worker, and lines are moved on later.
"""

import json
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple
from uuid import uuid4

import pandas as pd

from ml4_assets.config import Ml4Config
from ml4_assets.operations.experiment import Experiment
from ml4_assets.operations.scoring.issued_scores import note_scores
from ml4_assets.serving.chores import repeated
from ml4_assets.store.disk import WriteError, locked

_LONGEST_PAUSE = 60


class Issuer(NamedTuple):
    """The model that gave some scores, and what they are scores of."""

    model_id: str
    target_column: str
    problem_type: str | None
    id_column: str


class Journal:
    """One worker's lines. It also moves on those that dead workers left."""

    def __init__(self, experiment: Experiment) -> None:
        self._record, self._folder = experiment.record, experiment.folder / ".served"
        self._worker, self._page, self._lock = uuid4().hex, 0, Lock()
        self._pause = 0.0

    def add(self, issuer: Issuer, ids: list[str], scores: Mapping[str, Sequence[object]]) -> None:
        line = json.dumps([issuer, time.time_ns() // 1000, ids, scores])
        with self._lock, (self._folder / f"{self._worker}.{self._page:09}.jsonl").open("a") as page:
            page.write(f"\n{line}")  # the break comes first, so a torn line spoils no other

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            message = f"Cannot write in {self._folder.parent} ({error}). Add --no-record."
            raise WriteError(message) from error
        with locked(self._folder / f"{self._worker}.lock"):
            async with repeated(self.flush):
                yield
            self.flush()

    def flush(self) -> float:
        """Move lines to the record. Return a pause, which grows under load to keep files few."""
        with self._lock:
            own = sorted(self._folder.glob(f"{self._worker}.*.jsonl"))
            self._page += 1
        self._move(own)
        for lock in set(self._folder.glob("*.lock")) - {self._folder / f"{self._worker}.lock"}:
            with locked(lock, wait=False) as is_dead:
                if is_dead:
                    self._move(sorted(self._folder.glob(f"{lock.stem}.*.jsonl")))
                    lock.unlink(missing_ok=True)
        self._pause = min(2 * self._pause + 1, _LONGEST_PAUSE) if own else 0
        return self._pause

    def _move(self, pages: list[Path]) -> None:
        for page in pages:
            tables: dict[Issuer, dict[str, list[object]]] = defaultdict(lambda: defaultdict(list))
            for line in page.read_bytes().split(b"\n"):
                with suppress(ValueError):  # torn by a kill or a full disk, before any reply
                    issuer, moment, ids, scores = json.loads(line)
                    table = tables[Issuer(*issuer)]
                    for name, cells in {"id": ids, "at": [moment] * len(ids), **scores}.items():
                        table[name] += cells
            for issuer, table in tables.items():
                self._commit(issuer, pd.DataFrame(table))
            page.unlink()

    def _commit(self, issuer: Issuer, rows: pd.DataFrame) -> None:
        data = issuer._asdict()
        name = data.pop("model_id")
        cfg, moments = Ml4Config().updated(data=data), rows["at"].to_numpy("datetime64[us]")
        with self._record.writer(self._record.model(name)) as writer:
            note_scores(writer, rows["id"].to_numpy(object), rows, cfg, moment=moments, by="serve")
            writer.commit()
