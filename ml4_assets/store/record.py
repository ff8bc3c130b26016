"""Scores once issued, and the models that issued them. Files are added, and never changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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
from ml4_assets.store.manifest import Manifest, digest

_Hashes = NDArray[np.uint64]


def model_id(key: str, model: Manifest) -> str:
    """Name a model by its own bytes too, since a correction gives its window another."""
    return f"{key}@{digest(model.file_hashes)[:12]}"


def window_of(identity: str) -> str:
    """Return the training window that a `model_id` names."""
    return identity.partition("@")[0]


@dataclass(frozen=True)
class Record:
    """One experiment's issued scores, as numbered files that each hold a batch."""

    home: Path
    experiment: str

    def model(self, name: str) -> Artifact:
        path = self._folder(SCORING_MODELS) / f"{Path(name).name}.duckdb"
        if not path.exists():
            raise InputError(
                f"No score on record came from {name!r}. "
                f"`ml4 sql 'FROM {self.experiment}.{SCORING_MODELS}'` lists the models."
            )
        with _irreplaceable():
            return Artifact.read(path)

    def holding(self, ids: pd.Series) -> Iterator[Artifact]:
        """Yield the batches that may hold any of these row ids, in the order of their issue."""
        wanted = pd.Index(np.unique(_hashed(ids)))
        for path in self._batches():
            with _irreplaceable():
                if (wanted.get_indexer(_ids(path, path.stat().st_ctime_ns)) >= 0).any():
                    yield Artifact.read(path)

    @contextmanager
    def issuing(self, model: Artifact, key: str) -> Iterator["Issue"]:
        """Collect a model's scores. Those that were not committed at the end leave no trace."""
        issue = Issue(self, model, key, [])
        try:
            yield issue
        finally:
            for path in issue.staged:
                path.unlink(missing_ok=True)

    def _folder(self, name: str) -> Path:
        return self.home / catalogue.STORE / self.experiment / name

    def _batches(self) -> list[Path]:
        return sorted(self._folder(SCORES).glob(f"{'[0-9]' * 8}.duckdb"))


@dataclass(frozen=True)
class Issue:
    """One model's scores on their way to the record. `add` stages them; `commit` keeps them."""

    record: Record
    model: Artifact
    key: str
    """The model's training window."""
    staged: list[Path]

    @property
    def model_id(self) -> str:
        return model_id(self.key, self.model.manifest)

    def add(self, rows: pd.DataFrame, partition: str, facts: dict[str, Any]) -> None:
        """Write a batch with a column `row_id` aside, so that memory need not hold it."""
        path = self.record._folder(SCORES) / f".{uuid4().hex}{ASIDE}"
        slot = f"{self.record.experiment}/{SCORES}"
        Artifact.of(rows, {}, slot=slot, inputs={}, facts=facts).write(path, partition)
        self.staged.append(path)

    def commit(self) -> None:
        """Keep the model first, so that no crash leaves a score that cites a missing one."""
        if not self.staged:
            return
        folder = self.record._folder(SCORES)
        with locked(folder / ".lock"):
            self.keep_model()
            last = max((int(path.stem) for path in self.record._batches()), default=0)
            for number, path in enumerate(self.staged, last + 1):
                try:
                    path.rename(folder / f"{number:08}.duckdb")
                except OSError as error:
                    raise WriteError.at(folder, error) from error
        self.staged.clear()
        catalogue.refresh(self.record.home)

    def keep_model(self) -> None:
        """Copy the model to the record, unless it is there."""
        path = self.record._folder(SCORING_MODELS) / f"{self.model_id}.duckdb"
        if not path.exists():
            rows = self.model.rows.assign(model=self.key, model_id=self.model_id)
            fields = self.model.manifest.model_dump(include={"slot", "inputs", "facts"})
            Artifact.of(rows, self.model.files, **fields).write(path, self.key)


@contextmanager
def _irreplaceable() -> Iterator[None]:
    """Reword the error for a damaged file, whose usual remedy is to rebuild it."""
    try:
        yield
    except BrokenChainError as error:
        raise CheckFailedError(
            f"{error.path} {error.fault}. It is part of the record of scores, which cannot be "
            "rebuilt. Restore it from a backup, or move it away to go on without it."
        ) from error


def _hashed(ids: pd.Series) -> _Hashes:
    return np.asarray(pd.util.hash_array(ids.to_numpy(object), categorize=False))


@lru_cache(maxsize=2_000)
def _ids(path: Path, _version: int) -> _Hashes:
    """Hash a batch's row ids. Cached, since a backfill asks every batch about every partition."""
    return _hashed(read_columns(path, ["row_id"])["row_id"])
