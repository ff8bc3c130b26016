"""Scores once issued, and the models that issued them. Files are added, and never changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ml4_assets.errors import CheckFailedError, InputError
from ml4_assets.store import catalogue
from ml4_assets.store.artifact import Artifact, BrokenChainError, read_columns
from ml4_assets.store.catalogue import SCORES, SCORING_MODELS
from ml4_assets.store.disk import ASIDE, WriteError, locked

_BATCHES = f"{SCORES}/{'[0-9]' * 8}.duckdb"


@dataclass(frozen=True)
class Record:
    """The issued scores in an experiment's folder, as numbered files that each hold a batch."""

    folder: Path

    def model(self, name: str) -> Artifact:
        path = self.folder / SCORING_MODELS / f"{Path(name).name}.duckdb"
        if not path.exists():
            raise InputError(
                f"No score on record came from {name!r}. "
                f"`ml4 sql 'FROM {self.folder.name}.{SCORING_MODELS}'` lists the models."
            )
        with irreplaceable():
            return Artifact.read(path)

    def holding(self, ids: pd.Series) -> Iterator[Artifact]:
        """Yield the batches that may hold any of these row ids, in the order of their issue."""
        wanted = pd.Index(np.unique(_hashed(ids)))
        for path in sorted(self.folder.glob(_BATCHES)):
            with irreplaceable():
                if (wanted.get_indexer(_ids(path, path.stat().st_ctime_ns)) >= 0).any():
                    yield Artifact.read(path)

    @contextmanager
    def writer(self, model: Artifact) -> Iterator["ScoreWriter"]:
        """Collect a model's scores. Those that were not committed at the end leave no trace."""
        writer = ScoreWriter(self.folder, model, model.manifest.model_id)
        try:
            yield writer
        finally:
            for path in writer.staged:
                path.unlink(missing_ok=True)


@dataclass(frozen=True)
class ScoreWriter:
    """One model's scores on their way to the record. `add` stages them; `commit` keeps them."""

    folder: Path
    model: Artifact
    model_id: str
    staged: list[Path] = field(default_factory=list)

    def add(self, rows: pd.DataFrame, partition: str, facts: dict[str, Any]) -> None:
        """Write a batch with a column `row_id` aside, so that memory need not hold it."""
        path = self.folder / SCORES / f".{uuid4().hex}{ASIDE}"
        Artifact.of(rows, {}, place=SCORES, inputs={}, facts=facts).write(path, partition)
        self.staged.append(path)

    def commit(self) -> None:
        """Keep the model first, so that no crash leaves a score that cites a missing one."""
        if not self.staged:
            return
        with locked(self.folder / SCORES / ".lock"):
            self.keep_model()
            last = max((int(path.stem) for path in self.folder.glob(_BATCHES)), default=0)
            for number, path in enumerate(self.staged, last + 1):
                try:
                    path.rename(path.with_name(f"{number:08}.duckdb"))
                except OSError as error:
                    raise WriteError.at(path.parent, error) from error
        self.staged.clear()
        catalogue.refresh(self.folder.parents[1])

    def keep_model(self) -> None:
        """Copy the model to the record, unless it is there."""
        path, own = self.folder / SCORING_MODELS / f"{self.model_id}.duckdb", self.model.manifest
        if not path.exists():
            rows = self.model.rows.assign(model=own.window, model_id=self.model_id)
            fields = own.model_dump(include={"place", "inputs", "facts"})
            Artifact.of(rows, self.model.files, **fields).write(path, own.window)


@contextmanager
def irreplaceable() -> Iterator[None]:
    """Reword the error for a damaged file, whose usual remedy is to rebuild it."""
    try:
        yield
    except BrokenChainError as error:
        raise CheckFailedError(
            f"{error.path} {error.fault}. It is on record, and cannot be rebuilt. "
            "Restore it from a backup, or move it away to go on without it."
        ) from error


def _hashed(ids: pd.Series) -> NDArray[np.uint64]:
    return np.asarray(pd.util.hash_array(ids.to_numpy(object), categorize=False))


@lru_cache(maxsize=2_000)
def _ids(path: Path, _version: int) -> NDArray[np.uint64]:
    """Hash a batch's row ids. Cached, since a backfill asks every batch about every partition."""
    return _hashed(read_columns(path, ["row_id"])["row_id"])
